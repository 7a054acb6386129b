/** Aligns the values that several runs logged under one tag on one slider. */
import type { MediaSteps } from "../api/generated";

/**
 * A position on the slider. A step that a run logged several times has a position for each value.
 */
export interface SliderPosition {
  step: bigint;
  repeat: number;
}

export interface Item extends SliderPosition {
  time: number;
  key: string;
  samples: number;
  superseded: boolean;
}

function compare(a: SliderPosition, b: SliderPosition): number {
  return a.step === b.step ? a.repeat - b.repeat : a.step < b.step ? -1 : 1;
}

/** A run's values, sorted by slider position. */
export function itemsOf({ steps, times, keys, samples, superseded }: MediaSteps): Item[] {
  const [seen, supersededIndexes] = [new Map<string, number>(), new Set(superseded)];
  const items = steps.map((step, index) => {
    const repeat = seen.get(step) ?? 0;
    seen.set(step, repeat + 1);
    return {
      step: BigInt(step),
      repeat,
      time: Number(times[index]),
      key: keys[index] ?? "",
      samples: samples[index] ?? 0,
      superseded: supersededIndexes.has(index),
    };
  });
  return items.sort(compare);
}

/**
 * The slider positions of all runs, and the index of the last position whose value is not
 * superseded.
 */
export function positionsOf(runs: readonly Item[][]): {
  positions: SliderPosition[];
  latest: number;
} {
  const all = runs.flat().sort(compare);
  const positions = all.filter(
    (item, index) => index === 0 || compare(all[index - 1] ?? item, item),
  );
  return {
    positions,
    latest: indexAt(
      positions,
      all.findLast((item) => !item.superseded),
    ),
  };
}

/**
 * The index of the last position that is not after `position`, or else 0. The default is the last
 * position.
 */
export function indexAt(
  positions: readonly SliderPosition[],
  position: SliderPosition | undefined,
): number {
  return Math.max(
    0,
    positions.findLastIndex((other) => !position || compare(other, position) <= 0),
  );
}

/**
 * The value that a run logged at this position, or else its last earlier value that is not
 * superseded.
 */
export function itemAt(items: readonly Item[], position: SliderPosition): Item | undefined {
  return items.findLast((item) =>
    item.superseded ? compare(item, position) === 0 : compare(item, position) <= 0,
  );
}
