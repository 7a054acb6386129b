import { useLayoutEffect, useRef } from "preact/hooks";
import { Select } from "../ui/fields";
import { shorten } from "../ui/labels";
import { withCommas } from "../ui/names";
import { useSize } from "../ui/useSize";
import type { Axis } from "./axis";
import { brushes, setBrushes } from "./brushes";
import { fullTitle, type Row, STATISTICS } from "./cells";
import {
  CHAR_WIDTH,
  isCrowd,
  isHighlighted,
  labelledTicks,
  labelWidth,
  marksOf,
  thinned,
  tooltip,
  useDrag,
} from "./marks";
import { allColumns, axisOf, plottable, plotted, rows } from "./model";

const [TOP, BOTTOM, SIDE] = [26, 14, 64];
const MIN_AXIS_SPACING = 84;
const MAX_LABEL_CHARS = 16;
/** More lines only fill the plot, and take seconds to paint. */
const MAX_LINES = 500;

/** A line for each row, across an axis for each differing hyperparameter and each result. */
export function Parallel() {
  const box = useRef<HTMLDivElement>(null);
  const size = useSize(box);
  const { hparams, results } = plottable.value;
  // The settings that vary most are next to the results, where they stay in view.
  const named = hparams.length > 0 ? hparams.toReversed() : allColumns.value.slice(0, 1);
  const axes = [...named, ...results]
    .map(axisOf)
    .map((axis) => ({ ...axis, ticks: labelledTicks(axis, MAX_LABEL_CHARS) }));
  // An axis's labels are on its left.
  const gaps = axes.map(({ ticks }) => Math.max(MIN_AXIS_SPACING, labelWidth(ticks) + 20));
  const needed = gaps.reduce((sum, gap) => sum + gap, SIDE);
  const width = Math.max(size.width, needed);
  const spare = (width - needed) / Math.max(1, axes.length - 1);
  let right = -spare;
  const places = gaps.map((gap) => (right += gap + spare));
  const across = (index: number) => places[index] ?? 0;
  const length = Math.max(1, size.height - TOP - BOTTOM);
  const titles = shorten(
    axes.map(({ column }) => column.shortTitle),
    Math.floor((Math.min(MIN_AXIS_SPACING + spare, 2 * SIDE) - 6) / CHAR_WIDTH),
  );
  // The results are the last axes, so a plot that does not fit starts scrolled to its end.
  useLayoutEffect(() => box.current?.scrollTo(width, 0), [axes.length, size.width]);
  const lines = thinned(marksOf(rows.value), MAX_LINES);
  const pathOf = (row: Row) => {
    const heights = axes.map((axis) => {
      const y = (1 - axis.position(row)) * length;
      return Number.isNaN(y) && !axis.column.statistic ? length + BOTTOM - 2 : y;
    });
    // A line passes below a setting that it lacks, and breaks at a missing result.
    // A short stub keeps an isolated value visible.
    const piece = (y: number, i: number) =>
      Number.isNaN(y)
        ? ""
        : Number.isFinite(heights[i - 1])
          ? `L${across(i)} ${y}`
          : `M${across(i) - 4} ${y}h4`;
    return heights.map(piece).join("");
  };
  return (
    <figure class="panel parallel" aria-label="Parallel coordinates">
      <figcaption>
        <span class="clip">
          Parallel coordinates{" "}
          <span class="muted">
            {lines.length < rows.value.length &&
              `${withCommas(lines.length)} of ${withCommas(rows.value.length)} drawn. `}
            Drag along an axis to select runs
          </span>
        </span>
        <Select label="Result" value={plotted} choices={STATISTICS.map((name) => [name, name])} />
      </figcaption>
      <div ref={box}>
        <svg width={width} height={size.height} aria-hidden="true">
          <g transform={`translate(0 ${TOP})`}>
            <g class={isCrowd(rows.value) ? "crowd" : ""}>
              {(size.height > 0 ? lines : []).map(({ row, color, checked }) => (
                <path
                  key={row.name}
                  class={checked ? "row" : "row off"}
                  stroke={color}
                  d={pathOf(row)}
                  {...tooltip(isCrowd(rows.value), () => row.name)}
                />
              ))}
            </g>
            <Highlight pathOf={pathOf} />
            {axes.map((axis, index) => (
              <VerticalAxis
                key={axis.column.key}
                axis={axis}
                x={across(index)}
                length={length}
                title={titles[index] ?? ""}
              />
            ))}
          </g>
        </svg>
      </div>
    </figure>
  );
}

function Highlight({ pathOf }: { pathOf(row: Row): string }) {
  return <path class="highlight" d={rows.value.filter(isHighlighted).map(pathOf).join("")} />;
}

function VerticalAxis({
  axis,
  x,
  length,
  title,
}: {
  axis: Axis;
  x: number;
  length: number;
  title: string;
}) {
  const { key } = axis.column;
  const { box, handlers } = useDrag(["y"], (end) => setBrushes([[key, end?.y ?? null]]));
  const brush = box?.y ?? brushes.value.get(key);
  return (
    <g transform={`translate(${x} 0)`}>
      <text class="title" y={-12} text-anchor="middle">
        <title>{fullTitle(axis.column)}</title>
        {title}
      </text>
      <path
        class="axis"
        d={`M0 0v${length}${axis.ticks.map((t) => `M0 ${(1 - t.position) * length}h-4`).join("")}`}
      />
      {axis.ticks.map(({ position, label }) => (
        <text key={position} x={-7} y={(1 - position) * length + 3.5} text-anchor="end">
          {label}
        </text>
      ))}
      {brush && (
        <rect
          class="brush"
          x={-8}
          width={16}
          y={(1 - brush[1]) * length}
          height={Math.max(0, brush[1] - brush[0]) * length}
        />
      )}
      <rect class="handle" data-column={key} x={-14} width={28} height={length} {...handlers} />
    </g>
  );
}
