/** The arithmetic of axes. A position runs from 0 at an axis's low end to 1 at its high end. */

/** The ends that the user chose for an axis. A null end fits the data. */
export type Limits = readonly [number | null, number | null];
export const FIT: Limits = [null, null];

export interface Scale {
  min: number;
  max: number;
  log: boolean;
}

/** Whether a linear or logarithmic axis can show this value. */
export function plottable(value: number, log: boolean): boolean {
  return Number.isFinite(value) && (!log || value > 0);
}

/** A linear value is halved, so that the difference of any two finite values is finite. */
const transform = (value: number, log: boolean) => (log ? Math.log10(value) : value / 2);

export function positioner({ min, max, log }: Scale): (value: number) => number {
  const low = transform(min, log);
  const span = transform(max, log) - low;
  return (value) => (transform(value, log) - low) / span;
}

export function valueAt({ min, max, log }: Scale, position: number): number {
  const transformed = transform(min, log) + position * (transform(max, log) - transform(min, log));
  const value = log ? Math.max(10 ** transformed, Number.MIN_VALUE) : transformed * 2;
  return Math.max(-Number.MAX_VALUE, Math.min(value, Number.MAX_VALUE));
}

/** Whether the range is wide enough for floating point to resolve positions within it. */
export function isResolvable(min: number, max: number): boolean {
  return max - min > Math.max(Math.abs(min), Math.abs(max)) * 1e-13 + 1e-320;
}

/**
 * The scale that shows `min` to `max`, with `padding` of its length added at each end that `limits`
 * does not set. An empty extent has `min` above `max`.
 */
export function fit([min, max]: Extent, log: boolean, padding: number, limits: Limits): Scale {
  const [low, high] = limits.map((end) => (end !== null && plottable(end, log) ? end : null));
  if (min > max) [min, max] = log ? [1, 10] : [0, 1];
  min = low ?? Math.min(min, high ?? min);
  max = high ?? Math.max(max, min);
  if (min > max) [min, max] = [max, min];
  if (!isResolvable(min, max)) {
    const around = { min: min / 2, max: Math.min(min * 2, Number.MAX_VALUE), log };
    const half = Math.abs(min) > 1e-290 ? Math.abs(min) / 10 : 1;
    const top = Math.min(min + half, Number.MAX_VALUE);
    return log ? around : { min: Math.max(min - half, -Number.MAX_VALUE), max: top, log };
  }
  const tight = { min, max, log };
  return {
    min: low == null && padding > 0 ? valueAt(tight, -padding) : min,
    max: high == null && padding > 0 ? valueAt(tight, 1 + padding) : max,
    log,
  };
}

export type Extent = [min: number, max: number];

export function extentOf(values: Iterable<number>): Extent {
  const extent: Extent = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) widen(extent, value);
  return extent;
}

export function widen(extent: Extent, value: number): void {
  if (value < extent[0]) extent[0] = value;
  if (value > extent[1]) extent[1] = value;
}

/**
 * The limits between two positions, rounded to the digits that matter. Null if they are too close.
 */
export function limitsBetween(scale: Scale, from: number, to: number): Limits | null {
  const ends = [from, to].map((position) => {
    const value = valueAt(scale, position);
    const resolution = Math.abs(valueAt(scale, position + (to - from) / 2000) - value);
    const digits = Math.ceil(Math.log10(Math.abs(value) / resolution)) + 1;
    return +value.toPrecision(Math.max(1, Math.min(digits || 1, 17)));
  });
  const [min = 0, max = 0] = ends;
  return isResolvable(min, max) ? [min, max] : null;
}
