/** Computes a chart's scales from its lines and settings. Nothing here draws. */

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
  /** The few sources that dwarf the rest, on a chart that can leave them off its scale. */
  dwarfing: readonly string[];
  flags?: { x: number; severity: Flag["severity"] }[];
}

export interface AxisSettings {
  xAxis: string;
  x: Limits;
  y: Limits;
  logX: boolean;
  logY: boolean;
  ignoreOutliers: boolean;
  /** Which sources the y axis fits. If it is not given, none is taken to dwarf the rest. */
  fits?: "most" | "all" | undefined;
}

const Y_PADDING = 0.06;
/** A source dwarfs others if it reaches this many times as far above the lowest value. */
const DWARFING = 5;
const UNITS: Record<string, Unit> = {
  step: "whole",
  index: "whole",
  relative: "duration",
  wall: "date",
};

/** Calls `visit` with every y value that is drawn within the range of `x`. */
function forEachY(trace: Trace, x: Scale, log: boolean, visit: (y: number) => void): void {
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
      // A segment that crosses an end of the x axis contributes its y value at that end.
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
 * The bounds beyond which a value is an outlier: the middle 90% of the values, extended by its own
 * width on each side. Unlike a cut at 5% and 95%, this clips nothing from a curve that has no
 * outliers.
 */
function outlierBounds(lines: readonly Line[], x: Scale, log: boolean): Extent {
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

/** A cache of each trace's extents, so that selecting one more run does not rescan the others. */
const extentCache = new WeakMap<Trace, { x: Extent; y: Extent }>();

/**
 * The cache can ignore `logX` and `logY`, since a trace is drawn only on the axes that it was
 * loaded for.
 */
function extentsOf(trace: Trace, { logX, logY }: AxisSettings): { x: Extent; y: Extent } {
  const known = extentCache.get(trace);
  if (known) return known;
  const [x, y] = [extentOf([]), extentOf([])];
  for (let i = 0; i < trace.length; i++) {
    if (plottable(at(trace.x, i), logX)) widen(x, at(trace.x, i));
  }
  forEachY(trace, { min: x[0], max: x[1], log: logX }, logY, (height) => widen(y, height));
  extentCache.set(trace, { x, y });
  return { x, y };
}

/** If a minority of the sources dwarfs the rest: the highest value of the rest, and that minority. */
function ceilingOf(lines: readonly Line[], x: Scale, axes: AxisSettings) {
  if (!axes.fits || axes.ignoreOutliers || axes.logY || axes.y.some((end) => end !== null)) return;
  const [all, bySource] = [extentOf([]), new Map<string, Extent>()];
  for (const { trace, source } of lines) {
    const [own, whole] = [bySource.get(source) ?? extentOf([]), extentsOf(trace, axes)];
    const include = (y: number) => {
      widen(all, y);
      widen(own, y);
    };
    if (whole.x[0] >= x.min && whole.x[1] <= x.max)
      whole.y.filter(Number.isFinite).forEach(include);
    else forEachY(trace, x, false, include);
    if (Number.isFinite(own[1])) bySource.set(source, own);
  }
  const sorted = [...bySource].sort(([, a], [, b]) => b[1] - a[1]);
  const tops = Float64Array.from(sorted, ([, extent]) => extent[1]);
  const height = (index: number) => at(tops, index) - all[0];
  for (let few = Math.ceil(tops.length / 2) - 1; few > 0; few--) {
    if (height(few) > 0 && height(few - 1) > DWARFING * height(few))
      return { height: at(tops, few), few: sorted.slice(0, few).map(([source]) => source) };
  }
}

export function sceneOf(lines: readonly Line[], axes: AxisSettings): Scene {
  const xExtent = extentOf(
    lines.flatMap(({ trace }) => extentsOf(trace, axes).x.filter(Number.isFinite)),
  );
  const xUnit = UNITS[axes.xAxis] ?? "number";
  if (xExtent[0] === xExtent[1] && xUnit !== "number" && !axes.logX) {
    xExtent[0]--;
    xExtent[1]++;
  }
  const x = fit(xExtent, axes.logX, 0, axes.x);

  const [all, kept] = [extentOf([]), extentOf([])];
  const most = ceilingOf(lines, x, axes);
  const [floor, ceiling] = axes.ignoreOutliers
    ? outlierBounds(lines, x, axes.logY)
    : [-Infinity, most && axes.fits === "most" ? most.height : Infinity];
  const include = (y: number) => {
    widen(all, y);
    if (y >= floor && y <= ceiling) widen(kept, y);
  };
  for (const { trace } of lines) {
    const extents = extentsOf(trace, axes);
    const inside =
      extents.x[0] >= x.min &&
      extents.x[1] <= x.max &&
      extents.y[0] >= floor &&
      extents.y[1] <= ceiling;
    if (inside) extents.y.filter(Number.isFinite).forEach(include);
    else forEachY(trace, x, axes.logY, include);
  }
  const y = fit(kept, axes.logY, Y_PADDING, axes.y);
  const clipped = all[0] < y.min || all[1] > y.max;
  return { lines, x, y, xAxis: axes.xAxis, xUnit, clipped, dwarfing: most?.few ?? [] };
}
