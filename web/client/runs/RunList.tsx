import "./runs.css";
import { isLive, type Run, runs, serverTime } from "../state/overview";
import { formatDuration, formatStep } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { SearchBox } from "../ui/SearchBox";
import { VirtualList } from "../ui/VirtualList";
import { colorOf, highlighted, setColor } from "./colors";
import { isTicked, listedRuns, runSearch, selectedRuns, setTicked, solo } from "./selection";

const ROW_HEIGHT = 26;

export function RunList() {
  const [shown, total] = [selectedRuns.value.length, runs.value.length];
  return (
    <aside class="run-list" aria-label="Runs">
      <div class="run-controls">
        <SearchBox label="Search runs (regex)" text={runSearch} shortcut="r" />
      </div>
      <div class="run-row all">
        <Tick label="All runs" names={listedRuns.value.map((run) => run.name)} />
        <span class="muted">
          {shown < total && `${shown.toLocaleString("en")} of `}
          {count(total, "run")}
        </span>
      </div>
      <VirtualList
        class="run-rows"
        items={listedRuns.value}
        heightOf={() => ROW_HEIGHT}
        margin={200}
      >
        {(rows, above, below) => (
          <ul style={{ padding: `${above}px 0 ${below}px` }}>
            {rows.map((run) => (
              <Row key={run.name} owner={run} names={[run.name]} run={run} />
            ))}
          </ul>
        )}
      </VirtualList>
    </aside>
  );
}

export function Tick({ label, names }: { label: string; names: readonly string[] }) {
  const ticked = names.filter(isTicked.value).length;
  return (
    <input
      type="checkbox"
      aria-label={label}
      checked={ticked > 0}
      indeterminate={ticked > 0 && ticked < names.length}
      onChange={() => setTicked(names, ticked < names.length)}
    />
  );
}

interface RowProps {
  /** The run or group whose colour this is. */
  owner: { name: string; color: string };
  names: readonly string[];
  run: Run;
}

function Row({ owner, names, run }: RowProps) {
  const highlight = (name: string | null) => () => {
    highlighted.value = name;
  };
  return (
    <li class="run-row" onPointerEnter={highlight(owner.name)} onPointerLeave={highlight(null)}>
      <Tick label={owner.name} names={names} />
      <input
        type="color"
        aria-label={`Colour of ${owner.name}`}
        title="Change the colour"
        value={colorOf(owner)}
        onChange={(event) => setColor(owner.name, event.currentTarget.value)}
      />
      <span class="run-name clip" title={describe(run)}>
        <bdi>{owner.name}</bdi>
      </span>
      <button
        type="button"
        class="link solo"
        aria-label={`Show only ${owner.name}`}
        onClick={() => solo(names)}
      >
        only
      </button>
      {run.stale !== null && (
        <span class="stale" title={run.stale}>
          <Icon name="warning" />
          stale
        </span>
      )}
      {isLive(run) && <i class="live-dot" role="img" aria-label="live" title="Live" />}
    </li>
  );
}

function describe({ name, step, time }: Run): string {
  if (step === null || time === null) return name;
  const age = formatDuration(Math.max(0, Math.round(serverTime.value - time)));
  return `${name}\nstep ${formatStep(step)}, ${age} ago`;
}
