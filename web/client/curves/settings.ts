/** The charts' settings, which are stored in the URL. */

import { batch, computed } from "@preact/signals";
import type { XAxis } from "../api/generated";
import { isPair, parseCardId } from "../cards/ids";
import { fullCard, pins } from "../cards/settings";
import { firstScreen } from "../state/overview";
import { flagParam, listParam, numberParam, param, parseList, printList } from "../state/url";
import { FIT, type Limits } from "../ui/axis/scale";
import { layoutChartsById } from "./layout";

export const DEFAULT_WEIGHT = 0.6;
export const weight = numberParam("smooth", DEFAULT_WEIGHT, 0, 0.999);
/** A window in steps, which replaces the weight unless it is 0. */
export const windowSteps = numberParam("window", 0, 0, Number.MAX_SAFE_INTEGER);
export const smoothing = computed(() => {
  const steps = Math.round(windowSteps.value);
  return steps > 0 ? { window: steps } : { weight: weight.value };
});
export const xAxis = param<XAxis>("x", "step", {
  parse: (text) =>
    /^(step$|relative$|wall$|index$|tag:)/.test(text) ? (text as XAxis) : undefined,
  print: String,
});
export const logX = flagParam("logx");
export const logY = flagParam("logy");
export const ignoreOutliers = flagParam("outliers");
export const hideSuperseded = flagParam("nobranches");

/** A chart's id is the list of its tags. */
export const chartId = printList;

export function tagsOf(id: string): string[] {
  if (isPair(id)) return parseList(parseCardId(id).name);
  return id.startsWith("~!") ? (layoutChartsById.value.get(id)?.tags ?? []) : parseList(id);
}

/** The settings of a single chart. */
export interface ChartOptions {
  x: Limits;
  y: Limits;
  /** Whether this chart inverts the global setting for a logarithmic y axis. */
  flipLog: boolean;
  countSuperseded: boolean;
  /** Whether the y axis of a main loss holds even the runs that dwarf the rest. */
  showsAll: boolean;
  /** Replaces the global x axis, where that shows this chart badly. */
  ownXAxis: "step" | "index" | null;
}

const PLAIN: ChartOptions = {
  x: FIT,
  y: FIT,
  flipLog: false,
  countSuperseded: false,
  showsAll: false,
  ownXAxis: null,
};
const AXIS_FLAGS = { step: "t", index: "i" };

/** Each item is `xmin:xmax:ymin:ymax:flags:id`. */
const optionItems = listParam("axes");

const optionsById = computed(() => {
  const limit = (text = "") => (text !== "" && Number.isFinite(+text) ? +text : null);
  const entries = optionItems.value.map((item): [string, ChartOptions] => {
    const [x0, x1, y0, y1, flags = "", ...id] = item.split(":");
    const options: ChartOptions = {
      x: [limit(x0), limit(x1)],
      y: [limit(y0), limit(y1)],
      flipLog: flags.includes("l"),
      countSuperseded: flags.includes("s"),
      showsAll: flags.includes("a"),
      ownXAxis:
        (["step", "index"] as const).find((axis) => flags.includes(AXIS_FLAGS[axis])) ?? null,
    };
    return [id.join(":"), options];
  });
  return new Map(entries);
});

function storeOptions(all: Iterable<[string, ChartOptions]>): void {
  optionItems.value = [...all]
    .map(([id, { x, y, flipLog, countSuperseded, showsAll, ownXAxis }]) => {
      const flags = [
        flipLog && "l",
        countSuperseded && "s",
        showsAll && "a",
        ownXAxis && AXIS_FLAGS[ownXAxis],
      ];
      return [...x, ...y, flags.filter(Boolean).join(""), id].join(":");
    })
    .filter((item) => !item.startsWith(":::::"));
}

export function optionsOf(id: string): ChartOptions {
  return optionsById.value.get(id) ?? PLAIN;
}

export function changeOptions(id: string, change: Partial<ChartOptions>): void {
  storeOptions(new Map(optionsById.value).set(id, { ...optionsOf(id), ...change }));
}

export function isOfMainLosses(id: string): boolean {
  return tagsOf(id).every((tag) => firstScreen.value.losses.includes(tag));
}

/** Whether the y axis fits most runs, if a few dwarf them. */
export function fitsMost(id: string): boolean {
  return isOfMainLosses(id) && !optionsOf(id).showsAll;
}

export function isZoomed(id: string): boolean {
  return [...optionsOf(id).x, ...optionsOf(id).y].some((end) => end !== null);
}

export function resetZoom(id: string): void {
  changeOptions(id, { x: FIT, y: FIT });
}

/** Also clears every chart's own x axis, and its x limits, which have no meaning on the new axis. */
export function setXAxis(axis: XAxis): void {
  batch(() => {
    xAxis.value = axis;
    storeOptions(
      [...optionsById.value].map(([id, options]) => [id, { ...options, x: FIT, ownXAxis: null }]),
    );
  });
}

export function setOwnXAxis(id: string, ownXAxis: ChartOptions["ownXAxis"]): void {
  changeOptions(id, { ownXAxis, x: FIT });
}

/**
 * Changes a chart's tags, and keeps its options. The result is a pinned chart, so each tag still has
 * its own chart too.
 */
export function setChartTags(id: string, tags: readonly string[]): void {
  const next = chartId(tags);
  const replaced = pins.value.includes(id)
    ? pins.value.map((pin) => (pin === id ? next : pin))
    : [...pins.value, next];
  const options = new Map(optionsById.value).set(next, optionsOf(id));
  // A plain list of several tags exists only as a pin.
  if (!id.startsWith("~!") && tagsOf(id).length > 1) options.delete(id);
  batch(() => {
    storeOptions(options);
    pins.value = [...new Set(replaced)];
    if (fullCard.value === id) fullCard.value = next;
  });
}

export function xAxisName(axis: string): string {
  const names: Record<string, string> = { relative: "relative time", wall: "wall time" };
  return axis.startsWith("tag:") ? axis.slice(4) : (names[axis] ?? axis);
}
