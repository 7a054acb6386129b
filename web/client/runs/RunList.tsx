import "./runs.css";
import { computed } from "@preact/signals";
import { isLive, type Run, runs, serverTime } from "../state/overview";
import { formatDuration, formatStep } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { SearchBox } from "../ui/SearchBox";
import { VirtualList } from "../ui/VirtualList";
import { colorOf, setColor, useHighlight } from "./colors";
import { GroupControls } from "./GroupControls";
import { groups } from "./groups";
import { RunCheckbox } from "./RunCheckbox";
import { listedRuns, runSearch, selectedRuns, solo } from "./selection";

const ROW_HEIGHT = 26;

/** A run, a group, or a run inside a group. */
interface Entry {
  kind: "run" | "group" | "member";
  name: string;
  runs: Run[];
  /** The run or group that has a colour and a line. */
  owner: { name: string; color: string };
}

const entries = computed<Entry[]>(() => {
  const entry = (kind: Entry["kind"], run: Run, owner: Entry["owner"]) => ({
    kind,
    name: run.name,
    runs: [run],
    owner,
  });
  if (!groups.value) return listedRuns.value.map((run) => entry("run", run, run));
  const listed = new Map(listedRuns.value.map((run) => [run.name, run]));
  return groups.value.flatMap((group): Entry[] => {
    const members = group.runs.flatMap((name) => listed.get(name) ?? []);
    const alone = group.runs.length === 1 && group.runs[0] === group.name;
    if (alone || members.length === 0) return members.map((run) => entry("run", run, group));
    const heading = { kind: "group", name: group.name, runs: members, owner: group } as const;
    return [heading, ...members.map((run) => entry("member", run, group))];
  });
});

export function RunList() {
  const [shown, total] = [selectedRuns.value.length, runs.value.length];
  return (
    <aside class="run-list" aria-label="Runs">
      <div class="run-controls">
        <SearchBox label="Search runs (regex)" text={runSearch} shortcut="r" />
        {total > 1 && <GroupControls />}
      </div>
      <div class="run-row">
        <RunCheckbox label="All runs" names={listedRuns.value.map((run) => run.name)} />
        <span class="muted">
          {shown < total && `${shown.toLocaleString("en")} of `}
          {count(total, "run")}
        </span>
      </div>
      <VirtualList class="run-rows" items={entries.value} heightOf={() => ROW_HEIGHT} margin={200}>
        {(rows, above, below) => (
          <ul style={{ padding: `${above}px 0 ${below}px` }}>
            {rows.map((entry) => (
              <Row key={`${entry.kind} ${entry.name}`} {...entry} />
            ))}
          </ul>
        )}
      </VirtualList>
    </aside>
  );
}

function Row({ kind, name, runs: members, owner }: Entry) {
  const names = members.map((run) => run.name);
  const highlight = useHighlight(owner.name);
  return (
    <li class={`run-row ${kind}`} {...highlight}>
      <RunCheckbox label={name} names={names} />
      {kind !== "member" && (
        <input
          type="color"
          aria-label={`Colour of ${name}`}
          title="Change the colour"
          value={colorOf(owner)}
          onChange={(event) => setColor(owner.name, event.currentTarget.value)}
        />
      )}
      <span class="run-name clip" title={kind === "group" ? name : members.map(describe).join()}>
        <bdi>{name}</bdi>
      </span>
      <button
        type="button"
        class="link solo"
        aria-label={`Show only ${name}`}
        onClick={() => solo(names)}
      >
        only
      </button>
      {members.some((run) => run.stale) && (
        <span class="stale" title="This run's files cannot be read now. Its last data is shown.">
          <Icon name="warning" />
          stale
        </span>
      )}
      {members.some(isLive) && <i class="live-dot" role="img" aria-label="live" title="Live" />}
    </li>
  );
}

function describe({ name, step, time }: Run): string {
  if (step === null || time === null) return name;
  const age = formatDuration(Math.max(0, Math.round(serverTime.value - Number(time))));
  return `${name}\nstep ${formatStep(step)}, ${age} ago`;
}
