/** Which node each of the run's tags is about. */
import { computed } from "@preact/signals";
import { followed } from "../../state/answers";
import { requestJson } from "../../state/api";
import { runsByName, settled } from "../../state/overview";
import { view } from "../../state/view";
import type { Place } from "../answers";
import { chosenGraph, compared, drawing, nodesById, run } from "../state";

export interface Placed extends Place {
  tag: string;
  kind: "scalars" | "histograms";
  /** The tag with `*` for the name in it, which tags that measure the same thing share. */
  family: string | null;
}

export interface Tags {
  tags: Placed[];
  /** The op that first gave NaN or an infinity, if the engine named it. */
  nonFinite: (Place & { op: string; step: string }) | null;
}

const revision = computed(() => runsByName.value.get(run.value ?? "")?.revision);
const isDue = computed(
  () => settled.value || (view.value === "graph" && drawing.value !== undefined),
);

/** The graph that the overlay is about. Reading it also makes the reader follow its run. */
export function subject() {
  const isKnown = revision.value !== undefined && !compared.value && isDue.value;
  return isKnown ? { run: run.value ?? "", graph: chosenGraph.value } : null;
}

const answer = followed(() => {
  const asked = subject();
  return asked && (async () => ({ ...asked, ...(await requestJson<Tags>("graph/tags", asked)) }));
}, 1000);

const current = computed(() => {
  const { value } = answer.value;
  return value?.run === run.value && !compared.value ? value : undefined;
});

export const placed = computed(() => current.value?.tags ?? []);
export const nonFinite = computed(() => current.value?.nonFinite ?? null);

export const placedByTag = computed(
  () => new Map(placed.value.map((one) => [`${one.kind}:${one.tag}`, one])),
);

/** The node that is drawn in a place: itself, or the closed scope that hides it. */
export function visibleAt({ node, ancestors }: Place): string | undefined {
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
