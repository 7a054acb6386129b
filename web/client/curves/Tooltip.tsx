import { useLayoutEffect, useRef } from "preact/hooks";
import { at } from "../api/traces";
import { formatDuration, formatStep, formatTime, formatValue } from "../ui/format";
import type { NearestPoint, Position } from "./plot/readout";
import type { Scene } from "./plot/scene";
import { xAxisName } from "./settings";

const ROWS = 12;
const GAP = 16;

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

function columnsFor(scene: Scene): TooltipColumns {
  const value = (name: "raw" | "smooth" | "low" | "high") => (nearestPoint: NearestPoint) => {
    const column = nearestPoint.line.trace[name];
    return column && formatValue(at(column, nearestPoint.index), digitsFor(scene));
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
    ["value", value("raw")],
    ["band", (r) => r.line.trace.low && `${value("low")(r)} – ${value("high")(r)}`],
    ["runs", ({ line, index }) => line.trace.members && String(line.trace.members[index])],
    [xAxisName(scene.xAxis), (r) => (onSteps ? undefined : x(r))],
    ["step", (r) => step(r) ?? (onSteps ? x(r) : undefined)],
    [
      "elapsed",
      ({ line: { trace }, index }) => trace.elapsed && formatDuration(at(trace.elapsed, index)),
    ],
    [
      "time",
      ({ line: { trace }, index }) =>
        trace.elapsed && formatTime(trace.start + at(trace.elapsed, index)),
    ],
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
            {rows.map((nearestPoint) => {
              const { source, variant, color, trace } = nearestPoint.line;
              const note = [variant, trace.role === "superseded" && "superseded"].filter(Boolean);
              return (
                <tr aria-current={nearestPoint === points[0]}>
                  <th>
                    <div class="clip">
                      <i class="swatch" style={{ background: color }} />
                      {source} <span class="muted">{note.join(", ")}</span>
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
