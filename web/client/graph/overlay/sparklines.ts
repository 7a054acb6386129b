/**
 * The sparkline of each node that has data. It shows the family, or else the node's first scalar
 * tag.
 */

import { computed } from "@preact/signals";
import { fetchTraces } from "../../api/client";
import { lazyResource } from "../../state/useResource";
import { extentOf, FIT, fit, plottable, positioner } from "../../ui/axis/scale";
import { family, familyByNode, familyName, familyScale } from "./family";
import { attachmentsByNode, overlayTarget } from "./tags";

export const SPARK = { width: 36, height: 11 };
/** The server's limit on the tags of one chart, and the number of such charts to request. */
const [BATCH, BATCHES] = [64, 8];

export interface Sparkline {
  title: string;
  path: string;
}

function pathOf(xs: readonly number[], ys: readonly (number | null)[], log: boolean): string {
  const isDrawn = (y: number | null | undefined): y is number => y != null && plottable(y, log);
  const toX = positioner(fit(extentOf(xs), false, 0, FIT));
  const toY = positioner(fit(extentOf(ys.filter(isDrawn)), log, 0, FIT));
  const piece = (y: number | null, index: number) => {
    if (!isDrawn(y)) return "";
    const point = `${(toX(xs[index] ?? 0) * SPARK.width).toFixed(1)} ${((1 - toY(y)) * SPARK.height).toFixed(1)}`;
    return isDrawn(ys[index - 1]) ? `L${point}` : `M${point}h0`;
  };
  return ys.map(piece).join("");
}

/** The first scalar tag of each node that has no tag in the family. */
const singleTags = computed(() => {
  const first = [...attachmentsByNode.value].flatMap(([id, all]) => {
    const tag = familyByNode.value.has(id)
      ? undefined
      : all.find(({ kind }) => kind === "scalars")?.tag;
    return tag === undefined ? [] : [[id, tag] as const];
  });
  return first.slice(0, BATCH * BATCHES);
});

const CHART = {
  xAxis: "step",
  xLimits: FIT,
  logX: false,
  logY: false,
  columns: SPARK.width,
  smoothing: "none",
  countSuperseded: false,
  combine: "mean",
  band: "std",
} as const;

async function loadPaths(run: string, tags: string[], signal: AbortSignal) {
  const paths: [tag: string | undefined, path: string][] = [];
  for (let from = 0; from < tags.length; from += BATCH) {
    const chart = { ...CHART, tags: tags.slice(from, from + BATCH) };
    for (const { tag, role, x, raw } of await fetchTraces({ chart, sources: [[run]] }, signal))
      if (role !== "superseded") paths.push([chart.tags[tag], pathOf([...x], [...raw], false)]);
  }
  return paths;
}

export const sparklinesResult = lazyResource(() => {
  const [run, tags] = [overlayTarget()?.run, singleTags.value.map(([, tag]) => tag)];
  if (run === undefined || tags.length === 0) return null;
  return { key: run, load: (signal) => loadPaths(run, tags, signal) };
}, 1000);

export const sparklines = computed(() => {
  const byNode = new Map<string, Sparkline>();
  const [steps, title] = [
    family.value?.steps.map(Number) ?? [],
    familyName(family.value?.key ?? ""),
  ];
  for (const [id, means] of familyByNode.value)
    byNode.set(id, { title, path: pathOf(steps, means, familyScale.value.log) });
  const paths = new Map(sparklinesResult.value.data);
  for (const [id, tag] of singleTags.value) {
    const path = paths.get(tag);
    if (path !== undefined) byNode.set(id, { title: tag, path });
  }
  return byNode;
});
