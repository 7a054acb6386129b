import { useLayoutEffect, useRef } from "preact/hooks";
import { at } from "../api/traces";
import { fitLabels, textWidth } from "../ui/fitLabels";
import { formatDuration, formatStep, formatTime, formatValue } from "../ui/format";
import type { NearestPoint, Position } from "./plot/readout";
import type { Scene } from "./plot/scene";
import { xAxisName } from "./settings";

const ROWS = 12;
const GAP = 16;
/** The font of the nearest row, which is the widest. */
const FONT = "600 11.5px";
/** Earlier wall times are not dates, but count from a moment that the log does not give. */
const EARLIEST_DATE = 1e8;

export type TooltipColumns = [
  name: string,
  cell: (nearestPoint: NearestPoint) => string | undefined,
][];

interface Props {
  /** The default is the columns for a scalar. */
  columns: TooltipColumns | undefined;
  scene: Scene;
  /** Sorted by distance from the cursor. */
  points: NearestPoint[];
  cursor: Position;
  area: DOMRect;
}

/** Enough significant digits to distinguish the values that the y axis distinguishes. */
function digitsFor({ y }: Scene): number {
  const needed = Math.log10(Math.max(Math.abs(y.min), Math.abs(y.max)) / (y.max - y.min)) + 3;
  return Math.max(5, Math.min(Math.ceil(needed) || 0, 15));
}

/** A deviation to the same decimal place as its value, but to at least two digits. */
function formatDeviation(deviation: number, value: number, digits: number): string {
  const power = (size: number) => Math.floor(Math.log10(Math.abs(size)));
  const fewer = Math.max(0, power(value) - power(deviation) || 0);
  return formatValue(deviation, Math.max(2, digits - fewer));
}

/** The name of each row, cut to `width` with the note that follows it. */
function labelsFor(rows: readonly NearestPoint[], { lines }: Scene, width: number) {
  const labels = (name: "source" | "variant", max: number) =>
    fitLabels(
      rows.map(({ line }) => line[name]),
      lines.map((line) => line[name]),
      max,
      FONT,
    );
  const widest = (texts: string[]) => Math.max(...texts.map((text) => textWidth(text, FONT)));
  const whole = widest(rows.map(({ line }) => line.source));
  const variants = labels("variant", Math.max(width / 2, width - whole));
  const sources = labels("source", width - widest(variants));
  return rows.map(({ line }, row) => {
    const notes = [variants[row], line.trace.role === "superseded" && "superseded"];
    return { name: sources[row], note: notes.filter(Boolean).join(", ") };
  });
}

function columnsFor(scene: Scene): TooltipColumns {
  const value = (name: "raw" | "smooth" | "low" | "high") => (nearestPoint: NearestPoint) => {
    const column = nearestPoint.line.trace[name];
    return column && formatValue(at(column, nearestPoint.index), digitsFor(scene));
  };
  const withDeviation = (nearestPoint: NearestPoint) => {
    const { line, index } = nearestPoint;
    const { raw, halfWidth, members } = line.trace;
    if (!halfWidth || members?.[index] === 1) return value("raw")(nearestPoint);
    const deviation = formatDeviation(at(halfWidth, index), at(raw, index), digitsFor(scene));
    return `${value("raw")(nearestPoint)} ± ${deviation}`;
  };
  const band = (nearestPoint: NearestPoint) => {
    const { low, halfWidth } = nearestPoint.line.trace;
    if (!low || halfWidth) return undefined;
    return `${value("low")(nearestPoint)} – ${value("high")(nearestPoint)}`;
  };
  const time = ({ line: { trace }, index }: NearestPoint) => {
    const seconds = trace.start + (trace.elapsed?.[index] ?? Number.NaN);
    return seconds >= EARLIEST_DATE ? formatTime(seconds) : undefined;
  };
  const x = ({ line: { trace }, index }: NearestPoint) => {
    const position = at(trace.x, index);
    if (trace.step && ["step", "relative", "wall"].includes(scene.xAxis)) return undefined;
    if (scene.xUnit === "date") return formatTime(position);
    if (scene.xUnit === "duration") return formatDuration(position);
    return scene.xUnit === "whole" ? formatStep(String(position)) : formatValue(position);
  };
  const step = ({ line, index }: NearestPoint) =>
    line.trace.step && formatStep(String(line.trace.step[index]));
  const onSteps = scene.xAxis === "step";
  return [
    [
      "smoothed",
      (r) => (r.line.trace.smooth === r.line.trace.raw ? undefined : value("smooth")(r)),
    ],
    ["value", withDeviation],
    ["band", band],
    ["runs", ({ line, index }) => line.trace.members && String(line.trace.members[index])],
    [xAxisName(scene.xAxis), (r) => (onSteps ? undefined : x(r))],
    ["step", (r) => step(r) ?? (onSteps ? x(r) : undefined)],
    [
      "elapsed",
      ({ line: { trace }, index }) => {
        const seconds = trace.elapsed?.[index] ?? Number.NaN;
        return Number.isNaN(seconds) ? undefined : formatDuration(seconds);
      },
    ],
    ["time", time],
  ];
}

export function Tooltip({ scene, points, cursor, area, ...props }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const left = (point: Position) => area.left + point.x * area.width;
  const top = (point: Position) => area.top + (1 - point.y) * area.height;

  // Place the tooltip where it hides no curve: below the plot, or else above it, or else beside the
  // cursor.
  useLayoutEffect(() => {
    if (!box.current) return;
    const { offsetWidth: width, offsetHeight: height, style } = box.current;
    const outside = [area.bottom + 26, area.top - height - 36].find(
      (y) => area.height < 420 && y >= 0 && y + height <= innerHeight,
    );
    const beside = left(cursor) + (cursor.x < 0.5 ? GAP : -GAP - width);
    const x = outside === undefined ? beside : left(cursor) - width / 2;
    style.left = `${Math.max(4, Math.min(x, innerWidth - width - 4))}px`;
    style.top = `${outside ?? Math.max(4, Math.min(top(cursor) + GAP, innerHeight - height - 4))}px`;
  });

  const rows = points.slice(0, ROWS).sort((a, b) => (b.point.y || 0) - (a.point.y || 0));
  const columns = (props.columns ?? columnsFor(scene)).filter(([, cell]) => rows.some(cell));
  const labels = labelsFor(rows, scene, Math.min(300, 0.28 * innerWidth));
  return (
    <>
      {rows
        .filter(({ point }) => point.y >= 0 && point.y <= 1)
        .map(({ line, point }) => (
          <i
            class="cursor-dot"
            style={{ left: `${left(point)}px`, top: `${top(point)}px`, background: line.color }}
          />
        ))}
      <div class="tooltip" role="tooltip" ref={box}>
        <table>
          <thead>
            <tr>
              <th />
              {columns.map(([name]) => (
                <th data-column={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((nearestPoint, row) => {
              const { color } = nearestPoint.line;
              return (
                <tr aria-current={nearestPoint === points[0]}>
                  <th>
                    <div class="name">
                      <i class="swatch" style={{ background: color }} />
                      {labels[row]?.name} <span class="muted">{labels[row]?.note}</span>
                    </div>
                  </th>
                  {columns.map(([name, cell]) => (
                    <td data-column={name}>{cell(nearestPoint)}</td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
        {points.length > ROWS && (
          <div class="muted more">
            and {(points.length - ROWS).toLocaleString("en")} further from the pointer
          </div>
        )}
      </div>
    </>
  );
}
