/**
 * All lines of a chart are smoothed for its longest line, but they are loaded in batches. This finds
 * the loaded lines that another longest line would change.
 */
import type { SmoothingBasis } from "../../api/generated";
import type { Trace } from "../../api/traces";

/** While a live run grows by less than this share, the other lines follow it only now and then. */
const SMALL_CHANGE = 0.01;
const WAIT_MS_PER_SOURCE = 20;
const MAX_WAIT_MS = 30_000;

export interface Smoothed {
  /** Undefined unless the smoothing is exponential. */
  basis: SmoothingBasis | undefined;
  loadedAtMs: number;
}

/** The basis of one source's traces together. */
export function basisOf(traces: readonly Trace[]): SmoothingBasis | undefined {
  const bases = traces.flatMap(({ smoothing }) => smoothing ?? []);
  return (
    bases[0] && {
      longestRange: bases[0].longestRange,
      ownRange: Math.max(...bases.map(({ ownRange }) => ownRange)),
      sameUpTo: Math.min(...bases.map(({ sameUpTo }) => sameUpTo)),
    }
  );
}

export function longestRangeOf(loaded: readonly (Smoothed | undefined)[]): number {
  return loaded.reduce((longest, one) => Math.max(longest, one?.basis?.ownRange ?? 0), 0);
}

/** Each of `loaded` whose values differ for `longestRange`, with the time to load it again. */
export function outdated<T extends Smoothed>(
  loaded: readonly T[],
  longestRange: number,
): Map<T, number> {
  const change = ({ basis }: T) => {
    if (!basis) return 0;
    // Up to `sameUpTo`, every range gives the same values.
    const [before, now] = [basis.longestRange, longestRange].map((range) =>
      Math.max(range, basis.sameUpTo),
    ) as [number, number];
    return Math.abs(now - before) / now;
  };
  // A range beyond 2^53 may not survive JSON exactly.
  const affected = loaded.filter((one) => change(one) > 1e-14);
  const waitMs = Math.min(affected.length * WAIT_MS_PER_SOURCE, MAX_WAIT_MS);
  return new Map(
    affected.map((one) => [one, change(one) > SMALL_CHANGE ? 0 : one.loadedAtMs + waitMs]),
  );
}
