/** The parts that all media cards share: paging through runs, and a pane for each run. */
import "./media.css";
import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { colorOf } from "../runs/colors";
import { selectedRuns } from "../runs/selection";
import { NotInSelection } from "../runs/Unselected";
import { hasTag, type Run, runsByName } from "../state/overview";
import { IconButton } from "../ui/Icon";
import { shorten } from "../ui/labels";
import { inPixels, type Size } from "../ui/useSize";
import type { MediaProps } from "./mediaCardKind";
import { tile } from "./tiles";

const [GAP, CAPTION, SWATCH, CHAR_WIDTH] = [8, 18, 15, 6.4];
const [MIN_LABEL_CHARS, MAX_COMPARED] = [8, 50];

/** One page of the selected runs that have the tag, and the control that changes the page. */
export function useRuns({ kind, tag }: MediaProps, pageSize: number) {
  const all = useComputed(() =>
    selectedRuns.value.filter((run) => hasTag(run.media[kind], tag)),
  ).value;
  const [wanted, setPage] = useState(0);
  const pages = Math.ceil(all.length / pageSize);
  const first = pageSize * Math.max(0, Math.min(wanted, pages - 1));
  const runs = all.slice(first, first + pageSize);
  const turn = (by: number) => () => setPage((first / pageSize + by + pages) % pages);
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
  card: MediaProps;
  runs: readonly Run[];
  available: Size;
  /** The preferred aspect ratio of a pane. */
  shape: Size;
  noteOf?(run: Run): string;
  children(run: Run, size: Size): ComponentChildren;
}

export function Panes({ card, runs, available, shape, noteOf, children }: Props) {
  if (runs.length === 0) return <NoRun {...card} />;
  const captioned = runsByName.value.size > 1 || runs.some((run) => noteOf?.(run));
  const { columns, cell } = tile(runs.length, available, shape, GAP);
  const size = { width: cell.width, height: cell.height - (captioned ? CAPTION : 0) };
  // Runs on other pages count too, so that a caption differs from theirs.
  const labels = shorten(
    [...runs, ...selectedRuns.value.slice(0, MAX_COMPARED)].map((run) => run.name),
    Math.max(MIN_LABEL_CHARS, Math.floor((cell.width - SWATCH) / CHAR_WIDTH)),
  );
  return (
    <div class="panes-of-runs" style={{ "--columns": columns }}>
      {runs.map((run, index) => (
        <figure key={run.name} aria-label={run.name}>
          {captioned && (
            <figcaption title={run.name}>
              <i class="swatch" style={{ background: colorOf(run) }} />
              <span class="run-name clip">
                <bdi>{labels[index]}</bdi>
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

export function NoRun({ kind, tag }: MediaProps) {
  return <NotInSelection what="this tag" has={(run) => hasTag(run.media[kind], tag)} />;
}

/** Why one run's value cannot be shown. */
export function MediaError({ children }: { children: string }) {
  return <p class="fault">Cannot be shown: {children}</p>;
}

/** Errors that are listed under a chart, which still shows the other runs. */
export function MediaErrors({ errors }: { errors: readonly string[] }) {
  if (errors.length === 0) return null;
  return (
    <footer>
      {errors.map((error) => (
        <MediaError key={error}>{error}</MediaError>
      ))}
    </footer>
  );
}
