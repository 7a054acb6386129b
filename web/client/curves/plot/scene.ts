/** What a chart shows, worked out from its lines and settings with no drawing. */

import { at, type Trace } from "../../api/traces";
import {
  type Extent,
  extentOf,
  fit,
  type Limits,
  plottable,
  positioner,
  type Scale,
  valueAt,
  widen,
} from "../../ui/axis/scale";
import type { Unit } from "../../ui/axis/ticks";
import { isCurve, type Line } from "../data/lines";
import type { Flag } from "../flags";

export interface Scene {
  lines: readonly Line[];
  x: Scale;
  y: Scale;
  xAxis: string;
  xUnit: Unit;
  /** Whether any value lies above or below the y axis. */
  clipped: boolean;
  flags?: { x: number; tone: Flag["tone"] }[];
}

export interface Framing {
  xAxis: string;
  x: Limits;
  y: Limits;
  logX: boolean;
  logY: boolean;
  ignoreOutliers: boolean;
}

const Y_PADDING = 0.06;
const UNITS: Record<string, Unit> = {
  step: "whole",
  index: "whole",
  relative: "duration",
  wall: "date",
};

/** Calls `visit` with every height that is drawn between the ends of `x`. */
function eachHeight(trace: Trace, x: Scale, log: boolean, visit: (y: number) => void): void {
  const columns = new Set([
    trace.raw,
    trace.smooth,
    trace.low ?? trace.raw,
    trace.high ?? trace.raw,
  ]);
  const position = positioner(x);
  for (const column of columns) {
    for (let i = 0; i < trace.length; i++) {
      const [here, y] = [at(trace.x, i), at(column, i)];
      if (!plottable(y, log)) continue;
      if (here >= x.min && here <= x.max) visit(y);
      if (i === 0) continue;
      // A stroke that crosses an end of the axis counts with its height there.
      const before = at(trace.x, i - 1);
      if (before >= x.min && here <= x.max) continue;
      for (const edge of [x.min, x.max]) {
        const from = at(column, i - 1);
        if (before >= edge || here <= edge || !plottable(from, log) || trace.breaks.includes(i))
          continue;
        const share = (position(edge) - position(before)) / (position(here) - position(before));
        visit(valueAt({ min: from, max: y, log }, share));
      }
    }
  }
}

/**
 * The heights beyond which a value is an outlier: further outside the middle 90% than that is
 * wide. Unlike a plain cut at 5% and 95%, this leaves a curve with no outliers whole.
 */
function fences(lines: readonly Line[], x: Scale, log: boolean): Extent {
  const curves = lines.filter(isCurve);
  const stride = Math.ceil(curves.reduce((sum, { trace }) => sum + trace.length, 0) / 5000);
  const sample: number[] = [];
  let seen = 0;
  for (const { trace } of curves) {
    for (let i = 0; i < trace.length; i++) {
      const [here, y] = [at(trace.x, i), at(trace.raw, i)];
      if (here >= x.min && here <= x.max && plottable(y, log) && seen++ % stride === 0)
        sample.push(y);
    }
  }
  if (sample.length < 5) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const sorted = Float64Array.from(sample).sort();
  const cut = Math.ceil(0.05 * (sorted.length - 1));
  const middle = { min: at(sorted, cut), max: at(sorted, sorted.length - 1 - cut), log };
  return [Math.min(middle.min, valueAt(middle, -1)), Math.max(middle.max, valueAt(middle, 2))];
}

/** A trace's extents on axes that fit it. They are kept, so that ticking a run scans no other. */
const wholes = new WeakMap<Trace, { x: Extent; y: Extent }>();

/** A trace is only ever drawn on the kind of axes that it was fetched for. */
function wholeOf(trace: Trace, { logX, logY }: Framing): { x: Extent; y: Extent } {
  const known = wholes.get(trace);
  if (known) return known;
  const [x, y] = [extentOf([]), extentOf([])];
  for (let i = 0; i < trace.length; i++) {
    if (plottable(at(trace.x, i), logX)) widen(x, at(trace.x, i));
  }
  eachHeight(trace, { min: x[0], max: x[1], log: logX }, logY, (height) => widen(y, height));
  wholes.set(trace, { x, y });
  return { x, y };
}

export function sceneOf(lines: readonly Line[], framing: Framing): Scene {
  const across = extentOf(
    lines.flatMap(({ trace }) => wholeOf(trace, framing).x.filter(Number.isFinite)),
  );
  const xUnit = UNITS[framing.xAxis] ?? "number";
  if (across[0] === across[1] && xUnit !== "number" && !framing.logX) {
    across[0]--;
    across[1]++;
  }
  const x = fit(across, framing.logX, 0, framing.x);

  const [all, kept] = [extentOf([]), extentOf([])];
  const [floor, ceiling] = framing.ignoreOutliers
    ? fences(lines, x, framing.logY)
    : [-Infinity, Infinity];
  const note = (y: number) => {
    widen(all, y);
    if (y >= floor && y <= ceiling) widen(kept, y);
  };
  for (const { trace } of lines) {
    const whole = wholeOf(trace, framing);
    const inside =
      whole.x[0] >= x.min && whole.x[1] <= x.max && whole.y[0] >= floor && whole.y[1] <= ceiling;
    if (inside) whole.y.filter(Number.isFinite).forEach(note);
    else eachHeight(trace, x, framing.logY, note);
  }
  const y = fit(kept, framing.logY, Y_PADDING, framing.y);
  return { lines, x, y, xAxis: framing.xAxis, xUnit, clipped: all[0] < y.min || all[1] > y.max };
}
