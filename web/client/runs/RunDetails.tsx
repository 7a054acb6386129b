/** What a run is made of, and what its tracker records about it. */

import type { RunMember } from "../api/generated";
import { type Run, statusOf } from "../state/overview";
import { canEdit } from "../state/workspace";
import { formatStep, formatValue } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { Popover } from "../ui/Popover";
import { part } from "./editing/changes";

const MAX_LISTED_FOLDERS = 50;

const ROLES: Record<RunMember["role"], string> = {
  attachments: "embeddings or traces",
  launch: "",
  split: "Keras",
  scalars: "add_scalars",
  results: "add_hparams",
  logger: "second logger",
};

const TROUBLES: Record<string, string> = {
  failed: "The run ended with an error.",
  killed: "The run was killed.",
  died: "The run's log has no ending, and has long been silent.",
};

/** The status of a run that did not finish. */
export function TroubleBadge({ run }: { run: Run }) {
  const status = statusOf(run);
  if (!status || !TROUBLES[status]) return null;
  return (
    <span class={`run-status ${status}`} title={TROUBLES[status]}>
      {status}
    </span>
  );
}

export function RunDetails({ run }: { run: Run }) {
  const { name, members, tracked } = run;
  if (!members && !tracked) return null;
  const buttonContent = (
    <>
      <Icon name={members ? "folder" : "info"} />
      {members?.length}
    </>
  );
  const label = `${tracked ? "Details" : "Folders"} of ${name}`;
  return (
    <Popover class="run-folders" label={label} buttonContent={buttonContent}>
      {() => (
        <>
          {tracked && <Facts run={run} tracked={tracked} />}
          {members && <Members run={run} members={members} noun={tracked ? "log" : "folder"} />}
        </>
      )}
    </Popover>
  );
}

function Facts({ run, tracked }: { run: Run; tracked: NonNullable<Run["tracked"]> }) {
  const { tracker_name, tracker_id, group, parent, tags, notes, total_steps } = tracked.facts;
  const total = total_steps === undefined ? "" : ` of ${formatStep(String(total_steps))}`;
  const summary = Object.entries(tracked.facts.summary ?? {}).map(([name, value]) => [
    name,
    typeof value === "number" ? formatValue(value) : String(value),
  ]);
  const facts = [
    ["Status", statusOf(run)],
    ["Step", run.step && formatStep(run.step) + total],
    ["Format", tracked.formats.join(", ")],
    ["Name", tracker_name !== run.name && tracker_name],
    ["Group", group],
    ["Nested in", parent],
    ["Tags", tags?.join(", ")],
    ["Notes", notes],
    ["Id", tracker_id],
    ["Path", !run.members && run.id],
  ];
  const list = (rows: (string | false | null | undefined)[][]) => (
    <dl class="fact-list">
      {rows
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt class="muted">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
  return (
    <>
      <h3>{run.name}</h3>
      {list(facts)}
      {summary.length > 0 && <h3>Summary</h3>}
      {summary.length > 0 && list(summary)}
    </>
  );
}

function Members({
  run,
  members,
  noun,
}: {
  run: Run;
  members: readonly RunMember[];
  noun: string;
}) {
  const first = members.find(({ role }) => role === "launch");
  const note = (member: RunMember) => {
    const role = member.role === "launch" && member !== first ? "resumed" : ROLES[member.role];
    return [noun === "log" && member.format, role].filter(Boolean).join(", ");
  };
  return (
    <>
      <h3>One training in {count(members.length, noun)}</h3>
      <dl class="folder-list">
        {members.slice(0, MAX_LISTED_FOLDERS).map((member) => (
          <div key={member.id}>
            <dt>{member.id}</dt>
            <dd class="muted">
              {note(member)}
              {canEdit.value && member !== members[0] && (
                <button
                  type="button"
                  class="link"
                  aria-label={`Part ${member.id}`}
                  title="Make this a run by itself"
                  onClick={() => part(run, member)}
                >
                  Part
                </button>
              )}
            </dd>
          </div>
        ))}
      </dl>
      <span class="muted">
        {members.length > MAX_LISTED_FOLDERS && "board inspect --json lists the others. "}
        To see all logs apart, start with <code>--no-join</code>.
      </span>
    </>
  );
}
