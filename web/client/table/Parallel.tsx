import { useRef } from "preact/hooks";
import { Select } from "../ui/fields";
import { useSize } from "../ui/useSize";
import type { Axis } from "./axis";
import { fullTitle, type Row, STATISTICS } from "./cells";
import { isHighlighted, marksOf, shorten, useDrag } from "./marks";
import { axisOf, brushes, plottable, plotted, rows, setBrushes } from "./model";

const [TOP, BOTTOM, SIDE] = [26, 12, 64];
const MIN_AXIS_SPACING = 84;
const CHAR_WIDTH = 6.4;

/** A line for each row, across an axis for each differing hyperparameter and each result. */
export function Parallel() {
  const box = useRef<HTMLDivElement>(null);
  const size = useSize(box);
  const { hparams, results } = plottable.value;
  const named = hparams.length > 0 ? hparams : [{ key: "run", title: "run", index: 0 }];
  const axes = [...named, ...results].map(axisOf);
  const width = Math.max(size.width, 2 * SIDE + MIN_AXIS_SPACING * (axes.length - 1));
  const pitch = (width - 2 * SIDE - 16) / Math.max(1, axes.length - 1);
  const length = Math.max(1, size.height - TOP - BOTTOM);
  const across = (index: number) => SIDE + 16 + index * pitch;
  const pathOf = (row: Row) => {
    const heights = axes.map((axis) => (1 - axis.position(row)) * length);
    // The line breaks at a missing value. A short stub keeps an isolated value visible.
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
          Parallel coordinates <span class="muted">Drag along an axis to select runs</span>
        </span>
        <Select label="Result" value={plotted} choices={STATISTICS.map((name) => [name, name])} />
      </figcaption>
      <div ref={box}>
        <svg width={width} height={size.height} aria-hidden="true">
          <g transform={`translate(0 ${TOP})`}>
            <g class={rows.value.length > 100 ? "crowd" : ""}>
              {marksOf(rows.value).map(({ row, color, checked }) => (
                <path
                  key={row.name}
                  class={checked ? "row" : "row off"}
                  stroke={color}
                  d={pathOf(row)}
                >
                  <title>{row.name}</title>
                </path>
              ))}
            </g>
            <Highlight pathOf={pathOf} />
            {axes.map((axis, index) => (
              <VerticalAxis
                key={axis.column.key}
                axis={axis}
                x={across(index)}
                length={length}
                maxWidth={Math.min(pitch, 2 * SIDE)}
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
  maxWidth,
}: {
  axis: Axis;
  x: number;
  length: number;
  maxWidth: number;
}) {
  const { key, title } = axis.column;
  const { box, handlers } = useDrag((end) => setBrushes([[key, end?.y ?? null]]));
  const brush = box?.y ?? brushes.value.get(key);
  return (
    <g transform={`translate(${x} 0)`}>
      <text class="title" y={-12} text-anchor="middle">
        <title>{fullTitle(axis.column)}</title>
        {shorten(title, (maxWidth - 6) / CHAR_WIDTH)}
      </text>
      <path
        class="axis"
        d={`M0 0v${length}${axis.ticks.map((t) => `M0 ${(1 - t.position) * length}h-4`).join("")}`}
      />
      {axis.ticks.map(({ position, label }) => (
        <text key={position} x={-7} y={(1 - position) * length + 3.5} text-anchor="end">
          {shorten(label, 12)}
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
