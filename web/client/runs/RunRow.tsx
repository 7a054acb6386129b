import { isLive, type Run, serverTime } from "../state/overview";
import { canEdit } from "../state/workspace";
import { formatDuration, formatStep } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count, namesOf } from "../ui/names";
import { colorOf, setColor, useHighlight } from "./colors";
import { Marks } from "./editing/Marks";
import { RunMenu } from "./editing/RunMenu";
import { type Entry, toggleOpen } from "./entries";
import { RunCheckbox } from "./RunCheckbox";
import { RunDetails, TroubleBadge } from "./RunDetails";
import { solo } from "./selection";

export const INDENT = 14;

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
      {run && canEdit.value && <RunMenu run={run} />}
      {run && <Marks run={run} />}
      {run && <TroubleBadge run={run} />}
      {run && <RunDetails run={run} />}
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

function describe(run: Run): string {
  const { id, step, time } = run;
  const lines = [...new Set([...namesOf(run), id])];
  if (step !== null && time !== null) {
    const age = formatDuration(Math.max(0, Math.round(serverTime.value - Number(time))));
    lines.push(`step ${formatStep(step)}, ${age} ago`);
  }
  return lines.join("\n");
}
