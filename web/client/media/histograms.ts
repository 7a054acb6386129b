/** The shapes that are drawn from a run's histograms. */
import type { Ridge, Ridges } from "../api/generated";
import { plainTrace, type Trace } from "../api/traces";

/** The median, inside four bands. */
export function bandsOf({ ridges }: Ridges): Trace {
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
