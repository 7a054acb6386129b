import { useLayoutEffect, useRef } from "preact/hooks";
import { at } from "../api/traces";
import { formatDuration, formatStep, formatTime, formatValue } from "../ui/format";
import type { Reading, Spot } from "./plot/readout";
import type { Scene } from "./plot/scene";
import { xAxisName } from "./settings";

const ROWS = 12;
const GAP = 16;

export type Readout = [name: string, cell: (reading: Reading) => string | undefined][];

interface Props {
  /** By default, those of a scalar. */
  columns: Readout | undefined;
  scene: Scene;
  /** The nearest first. */
  readings: Reading[];
  cursor: Spot;
  area: DOMRect;
}

/** Enough digits to tell apart values that the axis does. */
function digitsFor({ y }: Scene): number {
  const needed = Math.log10(Math.max(Math.abs(y.min), Math.abs(y.max)) / (y.max - y.min)) + 3;
  return Math.max(5, Math.min(Math.ceil(needed) || 0, 15));
}

function columnsFor(scene: Scene): Readout {
  const value = (name: "raw" | "smooth" | "low" | "high") => (reading: Reading) => {
    const column = reading.line.trace[name];
    return column && formatValue(at(column, reading.index), digitsFor(scene));
  };
  const x = ({ line: { trace }, index }: Reading) => {
    const position = at(trace.x, index);
    if (trace.step && ["step", "relative", "wall"].includes(scene.xAxis)) return undefined;
    if (scene.xUnit === "date") return formatTime(position);
    if (scene.xUnit === "duration") return formatDuration(position);
    return scene.xUnit === "whole" ? formatStep(String(position)) : formatValue(position);
  };
  const step = ({ line, index }: Reading) =>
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

export function Tooltip({ scene, readings, cursor, area, ...props }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const left = (spot: Spot) => area.left + spot.x * area.width;
  const top = (spot: Spot) => area.top + (1 - spot.y) * area.height;

  // Under the plot if there is room, so that it hides no curve; else above it; else beside the cursor.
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

  const rows = readings.slice(0, ROWS).sort((a, b) => (b.spot.y || 0) - (a.spot.y || 0));
  const columns = (props.columns ?? columnsFor(scene)).filter(([, cell]) => rows.some(cell));
  return (
    <>
      {rows
        .filter(({ spot }) => spot.y >= 0 && spot.y <= 1)
        .map(({ line, spot }) => (
          <i
            class="cursor-dot"
            style={{ left: `${left(spot)}px`, top: `${top(spot)}px`, background: line.color }}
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
            {rows.map((reading) => {
              const { source, variant, color, trace } = reading.line;
              const note = [variant, trace.role === "superseded" && "superseded"].filter(Boolean);
              return (
                <tr aria-current={reading === readings[0]}>
                  <th>
                    <div class="clip">
                      <i class="swatch" style={{ background: color }} />
                      {source} <span class="muted">{note.join(", ")}</span>
                    </div>
                  </th>
                  {columns.map(([name, cell]) => (
                    <td data-column={name}>{cell(reading)}</td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
        {readings.length > ROWS && (
          <div class="muted more">
            and {(readings.length - ROWS).toLocaleString("en")} further from the pointer
          </div>
        )}
      </div>
    </>
  );
}
