/** What the media cards share: their runs, a page of them at a time, and a pane for each. */
import "./media.css";
import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { colorOf } from "../runs/colors";
import { selectedRuns } from "../runs/selection";
import { holds, type Run, runsByName } from "../state/overview";
import { IconButton } from "../ui/Icon";
import { inPixels, type Size } from "../ui/useSize";
import type { MediaProps } from "./mediaCardKind";
import { tile } from "./tiles";

const [GAP, CAPTION] = [8, 18];

/** Up to `most` of the shown runs that have the tag, and the control that turns to the others. */
export function useRuns({ kind, tag }: MediaProps, most: number) {
  const all = useComputed(() =>
    selectedRuns.value.filter((run) => holds(run.media[kind], tag)),
  ).value;
  const [wanted, setPage] = useState(0);
  const pages = Math.ceil(all.length / most);
  const first = most * Math.max(0, Math.min(wanted, pages - 1));
  const runs = all.slice(first, first + most);
  const turn = (by: number) => () => setPage((first / most + by + pages) % pages);
  const range = runs.length > 1 ? `runs ${first + 1}–${first + runs.length}` : `run ${first + 1}`;
  const pager = pages > 1 && (
    <span class="pager">
      <IconButton icon="left" label="Previous runs" onClick={turn(-1)} />
      {range} of {all.length.toLocaleString("en")}
      <IconButton icon="right" label="Next runs" onClick={turn(1)} />
    </span>
  );
  return { runs, pager };
}

interface Props {
  runs: readonly Run[];
  room: Size;
  /** The shape that suits a pane. */
  shape: Size;
  noteOf?(run: Run): string;
  children(run: Run, size: Size): ComponentChildren;
}

export function Panes({ runs, room, shape, noteOf, children }: Props) {
  if (runs.length === 0) return <NoRun />;
  const captioned = runsByName.value.size > 1 || runs.some((run) => noteOf?.(run));
  const { columns, cell } = tile(runs.length, room, shape, GAP);
  const size = { width: cell.width, height: cell.height - (captioned ? CAPTION : 0) };
  return (
    <div class="panes-of-runs" style={{ "--columns": columns }}>
      {runs.map((run) => (
        <figure key={run.name} aria-label={run.name}>
          {captioned && (
            <figcaption title={run.name}>
              <i class="swatch" style={{ background: colorOf(run) }} />
              <span class="run-name clip">
                <bdi>{run.name}</bdi>
              </span>
              {noteOf?.(run)}
            </figcaption>
          )}
          <div class="pane" style={inPixels(size)}>
            {children(run, size)}
          </div>
        </figure>
      ))}
    </div>
  );
}

export function NoRun() {
  return <p class="notice">No shown run has this tag.</p>;
}

/** Why one run's value cannot be shown. */
export function Fault({ children }: { children: string }) {
  return <p class="fault">Cannot be shown: {children}</p>;
}

/** The same, under a chart that shows the rest. */
export function Faults({ errors }: { errors: readonly string[] }) {
  if (errors.length === 0) return null;
  return (
    <footer>
      {errors.map((error) => (
        <Fault key={error}>{error}</Fault>
      ))}
    </footer>
  );
}
