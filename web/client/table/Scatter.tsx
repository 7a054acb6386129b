import type { Signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { useSize } from "../ui/useSize";
import type { Axis } from "./axis";
import { type Column, cellText, fullTitle } from "./cells";
import { isHighlighted, marksOf, shorten, useDrag } from "./marks";
import { axisOf, brushes, columns, plottable, rows, scatterX, scatterY, setBrushes } from "./model";

const [LEFT, RIGHT, TOP, BOTTOM] = [64, 16, 6, 26];

/** A dot for each row, against any two columns. */
export function Scatter() {
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const { hparams, results } = plottable.value;
  const find = (key: string) => columns.value.find((column) => column.key === key);
  const x = find(scatterX.value) ?? hparams[0] ?? results[1] ?? find("run");
  const y = find(scatterY.value) ?? results[0] ?? hparams[1] ?? find("run");
  return (
    <figure class="panel scatter" aria-label="Scatter plot">
      <figcaption>
        <ColumnChoice label="Scatter y" chosen={scatterY} column={y} />
        <span class="muted">against</span>
        <ColumnChoice label="Scatter x" chosen={scatterX} column={x} />
      </figcaption>
      <div ref={box}>
        {x && y && width > LEFT + RIGHT && height > TOP + BOTTOM && (
          <svg width={width} height={height} aria-hidden="true">
            <Points
              x={axisOf(x)}
              y={axisOf(y)}
              width={width - LEFT - RIGHT}
              height={height - TOP - BOTTOM}
            />
          </svg>
        )}
      </div>
    </figure>
  );
}

function ColumnChoice(props: {
  label: string;
  chosen: Signal<string>;
  column: Column | undefined;
}) {
  return (
    <select
      aria-label={props.label}
      value={props.column?.key}
      onChange={(event) => {
        props.chosen.value = event.currentTarget.value;
      }}
    >
      {columns.value.map((column) => (
        <option key={column.key} value={column.key}>
          {fullTitle(column)}
        </option>
      ))}
    </select>
  );
}

interface PointsProps {
  x: Axis;
  y: Axis;
  width: number;
  height: number;
}

function Points(props: PointsProps) {
  const { x, y, width, height } = props;
  const placed = marksOf(rows.value).filter(
    ({ row }) => !Number.isNaN(x.position(row) + y.position(row)),
  );
  const grid = [
    ...x.ticks.map(({ position }) => `M${position * width} 0v${height}`),
    ...y.ticks.map(({ position }) => `M0 ${(1 - position) * height}h${width}`),
  ];
  return (
    <g transform={`translate(${LEFT} ${TOP})`}>
      <path class="grid" d={grid.join("")} />
      {x.ticks.map(({ position, label }) => (
        <text key={position} x={position * width} y={height + 16} text-anchor="middle">
          {shorten(label, Math.max(6, width / x.ticks.length / 6.4))}
        </text>
      ))}
      {y.ticks.map(({ position, label }) => (
        <text key={position} x={-7} y={(1 - position) * height + 3.5} text-anchor="end">
          {shorten(label, 9)}
        </text>
      ))}
      <Brushable {...props} />
      {placed.map(({ row, color, checked }) => (
        <circle
          key={row.name}
          class={checked ? "row" : "row off"}
          cx={x.position(row) * width}
          cy={(1 - y.position(row)) * height}
          r={placed.length > 100 ? 2.5 : 4}
          fill={color}
        >
          <title>
            {[row.name, ...[x, y].map(({ column }) => cellText(row.cells[column.index]))].join(
              "\n",
            )}
          </title>
        </circle>
      ))}
    </g>
  );
}

function Brushable({ x, y, width, height }: PointsProps) {
  const [xKey, yKey] = [x.column.key, y.column.key];
  const { box, handlers } = useDrag((end) =>
    setBrushes([
      [xKey, end?.x ?? null],
      [yKey, end?.y ?? null],
    ]),
  );
  const [across, up] = [box?.x ?? brushes.value.get(xKey), box?.y ?? brushes.value.get(yKey)];
  const [[left, right], [low, high]] = [across ?? [0, 1], up ?? [0, 1]];
  const rings = rows.value.filter(
    (row) => isHighlighted(row) && !Number.isNaN(x.position(row) + y.position(row)),
  );
  return (
    <>
      {(across || up) && (
        <rect
          class="brush"
          x={left * width}
          y={(1 - high) * height}
          width={Math.max(0, right - left) * width}
          height={Math.max(0, high - low) * height}
        />
      )}
      {rings.map((row) => (
        <circle
          key={row.name}
          class="highlight"
          cx={x.position(row) * width}
          cy={(1 - y.position(row)) * height}
          r={7}
        />
      ))}
      <rect class="handle" width={width} height={height} {...handlers} />
    </>
  );
}
