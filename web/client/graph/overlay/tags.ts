/** Which node each of the run's tags is about. */

import { computed } from "@preact/signals";
import { fetchJson } from "../../api/client";
import type { Placed } from "../../api/generated";
import { runsByName, settled } from "../../state/overview";
import { lazyResource } from "../../state/useResource";
import { view } from "../../state/view";
import { chosenGraph, compared, drawing, type NodePath, nodesById, run } from "../state";

const revision = computed(() => runsByName.value.get(run.value ?? "")?.revision);
const isDue = computed(
  () => settled.value || (view.value === "graph" && drawing.value !== undefined),
);

/** The graph that the overlay is about. Reading it also makes the reader follow its run. */
export function subject() {
  const isKnown = revision.value !== undefined && !compared.value && isDue.value;
  return isKnown ? { run: run.value ?? "", graph: chosenGraph.value } : null;
}

export const tagsResult = lazyResource(() => {
  const target = subject();
  if (!target) return null;
  return {
    key: JSON.stringify(target),
    load: async (signal) => ({ ...target, ...(await fetchJson("graph/tags", target, signal)) }),
  };
}, 1000);

const current = computed(() => {
  const { data } = tagsResult.value;
  return data?.run === run.value && !compared.value ? data : undefined;
});

export const placed = computed(() => current.value?.tags ?? []);
export const nonFinite = computed(() => current.value?.nonFinite ?? null);

export const placedByTag = computed(
  () => new Map(placed.value.map((one) => [`${one.kind}:${one.tag}`, one])),
);

/** The node that is drawn in a place: itself, or the closed scope that hides it. */
export function visibleAt({ node, ancestors }: NodePath): string | undefined {
  return [node, ...ancestors].find((id) => nodesById.value.has(id));
}

export const placedByNode = computed(() => {
  const byNode = new Map<string, Placed[]>();
  for (const one of placed.value) {
    const id = visibleAt(one);
    if (id !== undefined && !byNode.get(id)?.push(one)) byNode.set(id, [one]);
  }
  return byNode;
});
