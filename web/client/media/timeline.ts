/** Lines up the values that several runs logged under one tag, for one slider. */
import type { MediaSteps } from "../api/generated";

/** A place on the slider. A step that a run logged several times has a place for each. */
export interface Stop {
  step: bigint;
  repeat: number;
}

export interface Item extends Stop {
  time: number;
  key: string;
  samples: number;
  superseded: boolean;
}

function compare(a: Stop, b: Stop): number {
  return a.step === b.step ? a.repeat - b.repeat : a.step < b.step ? -1 : 1;
}

/** In the order of their stops. */
export function itemsOf({ steps, times, keys, samples, superseded }: MediaSteps): Item[] {
  const [seen, gone] = [new Map<string, number>(), new Set(superseded)];
  const items = steps.map((step, index) => {
    const repeat = seen.get(step) ?? 0;
    seen.set(step, repeat + 1);
    return {
      step: BigInt(step),
      repeat,
      time: Number(times[index]),
      key: keys[index] ?? "",
      samples: samples[index] ?? 0,
      superseded: gone.has(index),
    };
  });
  return items.sort(compare);
}

/** Every stop that any run has, and the index of the last whose value is not superseded. */
export function stopsOf(runs: readonly Item[][]): { stops: Stop[]; latest: number } {
  const all = runs.flat().sort(compare);
  const stops = all.filter((item, index) => index === 0 || compare(all[index - 1] ?? item, item));
  return {
    stops,
    latest: indexAt(
      stops,
      all.findLast((item) => !item.superseded),
    ),
  };
}

/** The last stop that is not after `stop`, or else the first. With none given, the very last. */
export function indexAt(stops: readonly Stop[], stop: Stop | undefined): number {
  return Math.max(
    0,
    stops.findLastIndex((other) => !stop || compare(other, stop) <= 0),
  );
}

/** What a run logged at this stop; or else the last before it that is not superseded. */
export function itemAt(items: readonly Item[], stop: Stop): Item | undefined {
  return items.findLast((item) =>
    item.superseded ? compare(item, stop) === 0 : compare(item, stop) <= 0,
  );
}
