import type { RunMember } from "../api/generated";
import { isLive, type Run, serverTime } from "../state/overview";
import { formatDuration, formatStep } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { Popover } from "../ui/Popover";
import { colorOf, setColor, useHighlight } from "./colors";
import { type Entry, toggleOpen } from "./entries";
import { RunCheckbox } from "./RunCheckbox";
import { solo } from "./selection";

export const INDENT = 14;
const MAX_LISTED_FOLDERS = 50;

const ROLES: Record<RunMember["role"], string> = {
  launch: "",
  split: "Keras",
  scalars: "add_scalars",
  results: "add_hparams",
};

/** A run, a folder or a group in the run list. */
export function RunRow({ entry, label }: { entry: Entry; label: string }) {
  const { kind, name, depth, runs, owner, isOpen } = entry;
  const names = runs.map((run) => run.name);
  const run = isOpen === undefined ? runs[0] : undefined;
  return (
    <li
      class={`run-row ${kind}`}
      style={{ paddingLeft: `${12 + depth * INDENT}px` }}
      {...useHighlight(owner?.name ?? name)}
    >
      <RunCheckbox label={name} names={names} />
      {owner && kind !== "member" && (
        <input
          type="color"
          aria-label={`Colour of ${name}`}
          title="Change the colour"
          value={colorOf(owner)}
          onChange={(event) => setColor(owner, event.currentTarget.value)}
        />
      )}
      {run ? (
        <span class="run-name clip" title={describe(run)}>
          <bdi>{label}</bdi>
        </span>
      ) : (
        <button
          type="button"
          class="run-name fold"
          title={`${name}\n${count(runs.length, "run")}`}
          aria-label={`Runs in ${name}`}
          aria-expanded={isOpen}
          onClick={() => toggleOpen(entry)}
        >
          <Icon name={isOpen ? "down" : "right"} />
          <bdi class="clip">{label}</bdi>
          <span class="muted">{runs.length.toLocaleString("en")}</span>
        </button>
      )}
      <button
        type="button"
        class="link solo"
        aria-label={`Show only ${name}`}
        onClick={() => solo(names)}
      >
        only
      </button>
      {run?.members && <Folders name={name} members={run.members} />}
      {runs.some((run) => run.stale) && (
        <span class="stale" title="This run's files cannot be read now. Its last data is shown.">
          <Icon name="warning" />
          stale
        </span>
      )}
      {runs.some(isLive) && <i class="live-dot" role="img" aria-label="live" title="Live" />}
    </li>
  );
}

/** What a run is made of, if that is several folders. */
function Folders({ name, members }: { name: string; members: readonly RunMember[] }) {
  const first = members.find(({ role }) => role === "launch");
  const note = (member: RunMember) =>
    member.role === "launch" && member !== first ? "resumed" : ROLES[member.role];
  const buttonContent = (
    <>
      <Icon name="folder" />
      {members.length}
    </>
  );
  return (
    <Popover class="run-folders" label={`Folders of ${name}`} buttonContent={buttonContent}>
      {() => (
        <>
          <h3>One training in {count(members.length, "folder")}</h3>
          <dl class="folder-list">
            {members.slice(0, MAX_LISTED_FOLDERS).map((member) => (
              <div key={member.id}>
                <dt>{member.id}</dt>
                <dd class="muted">{note(member)}</dd>
              </div>
            ))}
          </dl>
          <span class="muted">
            {members.length > MAX_LISTED_FOLDERS && "board inspect --json lists the others. "}
            To see them apart, start with <code>--no-join</code>.
          </span>
        </>
      )}
    </Popover>
  );
}

function describe({ id, name, step, time }: Run): string {
  const lines = [...new Set([name, id])];
  if (step !== null && time !== null) {
    const age = formatDuration(Math.max(0, Math.round(serverTime.value - Number(time))));
    lines.push(`step ${formatStep(step)}, ${age} ago`);
  }
  return lines.join("\n");
}
