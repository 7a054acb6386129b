import type { Signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { checkOnly, isChecked, setChecked } from "../runs/selection";
import { useSize } from "../ui/useSize";
import type { Axis } from "./axis";
import { brushes, setBrushes } from "./brushes";
import { type Column, cellText, fullTitle, type Row } from "./cells";
import { columnOfKey } from "./columnNames";
import {
  CHAR_WIDTH,
  isCrowd,
  isHighlighted,
  labelledTicks,
  labelWidth,
  type Mark,
  marksOf,
  tooltip,
  useDrag,
} from "./marks";
import { allColumns, axisOf, columns, plottable, rows, scatterX, scatterY } from "./model";

const [MIN_LEFT, RIGHT, TOP, BOTTOM] = [48, 16, 6, 26];
const [MIN_LABEL_CHARS, MAX_LABEL_CHARS] = [8, 16];
/** Of more dots than this, only the top one is drawn in each square of `SPOT` pixels. */
const [MAX_DOTS, SPOT] = [2000, 4];

/** A dot for each row, against any two columns. */
export function Scatter() {
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const { hparams, results } = plottable.value;
  const find = (key: string) => {
    const column = columnOfKey(key, allColumns.value);
    return column && columns.value.includes(column) ? column : undefined;
  };
  const varied = hparams.find(({ title }) => !/seed/i.test(title)) ?? hparams[0];
  const x = find(scatterX.value) ?? varied ?? results[1] ?? find("run");
  const y = find(scatterY.value) ?? results[0] ?? hparams[1] ?? find("run");
  return (
    <figure class="panel scatter" aria-label="Scatter plot">
      <figcaption>
        <ColumnChoice label="Scatter y" chosen={scatterY} column={y} />
        <span class="muted">against</span>
        <ColumnChoice label="Scatter x" chosen={scatterX} column={x} />
      </figcaption>
      <div ref={box}>
        {x && y && <Points x={axisOf(x)} y={axisOf(y)} width={width} height={height} />}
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
      title={props.column && fullTitle(props.column)}
      value={props.column?.key}
      onChange={(event) => {
        props.chosen.value = event.currentTarget.value;
      }}
    >
      {columns.value.map((column) => (
        <option key={column.key} value={column.key}>
          {column.statistic ? fullTitle(column) : column.shortTitle}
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

/** A click checks only this row. With Shift, Ctrl or Command, it checks or unchecks it. */
function pick({ name }: Row, event: MouseEvent): void {
  if (event.shiftKey || event.ctrlKey || event.metaKey) setChecked([name], !isChecked.value(name));
  else checkOnly([name]);
}

/** The ticks along the bottom, without those whose labels would overlap. */
function bottomTicks(axis: Axis, width: number): Axis["ticks"] {
  const pitch = width / Math.max(1, axis.ticks.length);
  const ticks = labelledTicks(axis, Math.max(MIN_LABEL_CHARS, Math.floor(pitch / CHAR_WIDTH) - 1));
  let free = -Infinity;
  return ticks.filter((tick) => {
    const [centre, half] = [tick.position * width, labelWidth([tick]) / 2];
    if (centre - half < free) return false;
    free = centre + half + CHAR_WIDTH;
    return true;
  });
}

function Points({ x, y, ...outer }: PointsProps) {
  const yTicks = labelledTicks(y, MAX_LABEL_CHARS);
  const left = Math.max(MIN_LEFT, labelWidth(yTicks) + 14);
  const [width, height] = [outer.width - left - RIGHT, outer.height - TOP - BOTTOM];
  if (width <= 0 || height <= 0) return null;
  const all = marksOf(rows.value).filter(
    ({ row }) => !Number.isNaN(x.position(row) + y.position(row)),
  );
  const spotOf = ({ row }: Mark) =>
    Math.round((x.position(row) * width) / SPOT) * 1e4 +
    Math.round((y.position(row) * height) / SPOT);
  const placed =
    all.length <= MAX_DOTS ? all : [...new Map(all.map((mark) => [spotOf(mark), mark])).values()];
  const describe = (row: Row) =>
    [row.name, ...[x, y].map(({ column }) => cellText(row.cells[column.index], column))].join("\n");
  const grid = [
    ...x.ticks.map(({ position }) => `M${position * width} 0v${height}`),
    ...y.ticks.map(({ position }) => `M0 ${(1 - position) * height}h${width}`),
  ];
  return (
    <svg width={outer.width} height={outer.height} aria-hidden="true">
      <g transform={`translate(${left} ${TOP})`}>
        <path class="grid" d={grid.join("")} />
        {bottomTicks(x, width).map(({ position, label }) => (
          <text key={position} x={position * width} y={height + 16} text-anchor="middle">
            {label}
          </text>
        ))}
        {yTicks.map(({ position, label }) => (
          <text key={position} x={-7} y={(1 - position) * height + 3.5} text-anchor="end">
            {label}
          </text>
        ))}
        <Brushable x={x} y={y} width={width} height={height} />
        {placed.map(({ row, color, checked }) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: the table's checkboxes do the same
          <circle
            key={row.name}
            class={checked ? "row" : "row off"}
            cx={x.position(row) * width}
            cy={(1 - y.position(row)) * height}
            r={isCrowd(all) ? 2.5 : 4}
            fill={color}
            onClick={(event) => pick(row, event)}
            {...tooltip(isCrowd(all), () => describe(row))}
          />
        ))}
      </g>
    </svg>
  );
}

function Brushable({ x, y, width, height }: PointsProps) {
  const [xKey, yKey] = [x.column.key, y.column.key];
  const { box, handlers } = useDrag(["x", "y"], (end) => {
    if (end)
      setBrushes([
        [xKey, end.x],
        [yKey, end.y],
      ]);
  });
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
