/** The answer of `api/media/histograms`, and the shapes that are drawn from it. */
import { plainTrace, type Trace } from "../api/traces";

export interface Ridge {
  step: string;
  time: number;
  count: number | string;
  /** The extremes, and a normal curve's median, ±0.5σ, ±1σ and ±1.5σ. Null if it is empty. */
  quantiles: number[] | null;
  /** Of its values in each bin. First and last are those to the left and right of the range. */
  shares: number[];
}

export interface Histograms {
  /** How many there are within the limits. `ridges` is an even pick of them. */
  total: number;
  /** It leaves wild steps out. Null if all are empty. */
  range: [number, number] | null;
  ridges: Ridge[];
  error: string | null;
}

/** The median, inside four bands. */
export function bandsOf({ ridges }: Histograms): Trace {
  const column = (rank: number) =>
    Float64Array.from(ridges, ({ quantiles }) => quantiles?.[rank] ?? NaN);
  const x = Float64Array.from(ridges, ({ step }) => Number(step));
  return plainTrace(x, column(4), {
    low: column(0),
    high: column(8),
    inner: [1, 2, 3].map((rank) => [column(rank), column(8 - rank)]),
    breaks: [...x.keys()].filter((index) => (x[index] ?? 0) < (x[index - 1] ?? -Infinity)),
    gaps: true,
  });
}

/**
 * Each ridge's heights, from 0 to 1. They share a scale, but one that is over twice as tall as is
 * usual, like the zeros of a bias at step 0, is shrunk to fit and so flattens no other.
 */
export function heightsOf(ridges: readonly Ridge[]): number[][] {
  const bins = ridges.map(({ shares }) => shares.slice(1, -1));
  const peaks = bins.map((shares) => Math.max(0, ...shares));
  const sorted = peaks.filter((peak) => peak > 0).sort((a, b) => a - b);
  const usual = sorted[(sorted.length - 1) >> 1] ?? 1;
  const top = sorted.findLast((peak) => peak <= 2 * usual) ?? 1;
  return bins.map((shares, index) =>
    shares.map((share) => share / Math.max(top, peaks[index] ?? 0)),
  );
}
