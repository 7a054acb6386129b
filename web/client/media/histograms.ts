/** The shapes that are drawn from a run's histograms. */
import type { Ridge, Ridges } from "../api/generated";
import { makeTrace, type Trace } from "../api/traces";

/** The median, inside four bands. */
export function bandsOf({ ridges }: Ridges): Trace {
  const column = (rank: number) =>
    Float64Array.from(ridges, ({ quantiles }) => quantiles?.[rank] ?? NaN);
  const x = Float64Array.from(ridges, ({ step }) => Number(step));
  return makeTrace(x, column(4), {
    low: column(0),
    high: column(8),
    inner: [1, 2, 3].map((rank) => [column(rank), column(8 - rank)]),
    breaks: [...x.keys()].filter((index) => (x[index] ?? 0) < (x[index - 1] ?? -Infinity)),
    gaps: true,
  });
}

/**
 * Each ridge's heights, from 0 to 1, on a shared scale. A ridge that is over twice the median
 * height, such as a bias of zeros at step 0, is scaled down by itself so that it does not flatten
 * the others.
 */
export function heightsOf(ridges: readonly Ridge[]): number[][] {
  const bins = ridges.map(({ shares }) => shares.slice(1, -1));
  const peaks = bins.map((shares) => Math.max(0, ...shares));
  const sorted = peaks.filter((peak) => peak > 0).sort((a, b) => a - b);
  const median = sorted[(sorted.length - 1) >> 1] ?? 1;
  const top = sorted.findLast((peak) => peak <= 2 * median) ?? 1;
  return bins.map((shares, index) =>
    shares.map((share) => share / Math.max(top, peaks[index] ?? 0)),
  );
}
