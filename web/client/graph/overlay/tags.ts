/** The graph node that each of the run's tags is attached to. */

import { computed } from "@preact/signals";
import { fetchJson } from "../../api/client";
import type { Placed } from "../../api/generated";
import { firstViewLoaded, runsByName } from "../../state/overview";
import { lazyResource } from "../../state/useResource";
import { view } from "../../state/view";
import { chosenGraph, compared, drawing, type NodePath, nodesById, run } from "../state";

const revision = computed(() => runsByName.value.get(run.value ?? "")?.revision);
const isNeeded = computed(
  () => firstViewLoaded.value || (view.value === "graph" && drawing.value !== undefined),
);

/**
 * The graph that the overlay is for. It reads the run's revision, so callers refresh when the run
 * changes.
 */
export function overlayTarget() {
  const isKnown = revision.value !== undefined && !compared.value && isNeeded.value;
  return isKnown ? { run: run.value ?? "", graph: chosenGraph.value } : null;
}

export const tagsResult = lazyResource(() => {
  const target = overlayTarget();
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

export const attachments = computed(() => current.value?.tags ?? []);
export const nonFinite = computed(() => current.value?.nonFinite ?? null);

export const attachmentsByTag = computed(
  () =>
    new Map(
      attachments.value.map((attachment) => [`${attachment.kind}:${attachment.tag}`, attachment]),
    ),
);

/** The node itself if it is visible, or else the closed scope that hides it. */
export function visibleAt({ node, ancestors }: NodePath): string | undefined {
  return [node, ...ancestors].find((id) => nodesById.value.has(id));
}

export const attachmentsByNode = computed(() => {
  const byNode = new Map<string, Placed[]>();
  for (const attachment of attachments.value) {
    const id = visibleAt(attachment);
    if (id !== undefined && !byNode.get(id)?.push(attachment)) byNode.set(id, [attachment]);
  }
  return byNode;
});
