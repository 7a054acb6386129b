/**
 * A family is a set of tags that measure one thing at many nodes, such as each layer's gradient
 * norm.
 */

import { computed } from "@preact/signals";
import { fetchJson } from "../../api/client";
import type { Placed } from "../../api/generated";
import { textParam } from "../../state/url";
import { lazyResource } from "../../state/useResource";
import { extentOf, FIT, fit, type Scale } from "../../ui/axis/scale";
import { attachments, attachmentsByNode, overlayTarget } from "./tags";

/**
 * `KIND:FAMILY`, or `gradients` for the family of gradients. Empty if no family colours the graph.
 */
export const chosenFamily = textParam("family");
/** Empty for the latest step. */
export const chosenStep = textParam("family-step");

const keyOf = ({ kind, family }: Placed) => `${kind}:${family}`;

/** The families that have several tags: gradients first, then scalars, then by size. */
export const families = computed(() => {
  const sizes = new Map<string, number>();
  for (const attachment of attachments.value.filter(({ family }) => family !== null))
    sizes.set(keyOf(attachment), (sizes.get(keyOf(attachment)) ?? 0) + 1);
  const rank = (key: string) => 2 * +/grad/i.test(key) + +key.startsWith("scalars");
  return [...sizes]
    .filter(([, size]) => size > 1)
    .sort(([a, sizeA], [b, sizeB]) => rank(b) - rank(a) || sizeB - sizeA)
    .map(([key]) => key);
});

/** The family that colours the graph, if one does. */
export const colouringFamily = computed(() =>
  chosenFamily.value === "gradients"
    ? families.value[0]
    : families.value.find((key) => key === chosenFamily.value),
);

/** The family that sparklines show. */
const shownFamily = computed(() => colouringFamily.value ?? families.value[0]);

export function familyName(key: string): string {
  return key.replace(/^scalars:/, "").replace(/^histograms:(.*)/s, "$1 (RMS)");
}

export const familyResult = lazyResource(() => {
  const [target, key] = [overlayTarget(), shownFamily.value];
  if (!target || key === undefined) return null;
  const request = {
    ...target,
    family: key.slice(key.indexOf(":") + 1),
    histograms: key.startsWith("histograms"),
  };
  return {
    key: JSON.stringify(request),
    load: async (signal) => ({
      key,
      run: target.run,
      ...(await fetchJson("graph/family", request, signal)),
    }),
  };
}, 1000);

export const family = computed(() => {
  const { data } = familyResult.value;
  return data?.key === shownFamily.value && data?.run === overlayTarget()?.run ? data : undefined;
});

export const stepIndex = computed(() => {
  const steps = family.value?.steps ?? [];
  const last = chosenStep.value === "" ? Infinity : Number(chosenStep.value);
  return Math.max(
    0,
    steps.findLastIndex((step) => Number(step) <= last),
  );
});

/** A module's own tag, such as `activations/layer1`, stands for those of the modules in it. */
function outermost(tags: string[]): string[] {
  const all = new Set(tags);
  return tags.filter(
    (tag) => ![...tag.matchAll(/\./g)].some(({ index }) => all.has(tag.slice(0, index))),
  );
}

/** For each visible node, the mean at each step of the family's tags at or inside that node. */
export const familyByNode = computed(() => {
  const { key, steps = [], values = [] } = family.value ?? {};
  const byTag = new Map(values);
  const means = [...attachmentsByNode.value].flatMap(([id, all]) => {
    const tags = all.filter((attachment) => keyOf(attachment) === key).map(({ tag }) => tag);
    const members = outermost(tags).map((tag) => byTag.get(tag) ?? []);
    const meanAt = (index: number) => {
      const known = members.map((own) => own[index]).filter((value) => value != null);
      return known.length > 0
        ? known.reduce<number>((sum, value) => sum + Number(value) / known.length, 0)
        : null;
    };
    return members.length > 0 ? [[id, steps.map((_, index) => meanAt(index))] as const] : [];
  });
  return new Map(means);
});

/**
 * One scale for all steps, so that moving the slider shows change. It ignores the outer 2% on each
 * side.
 */
export const familyScale = computed<Scale>(() => {
  const all = Float64Array.from(
    [...familyByNode.value.values()]
      .flat()
      .filter((value): value is number => Number.isFinite(value)),
  ).sort();
  const inner = (sorted: Float64Array) => {
    const cut = Math.floor(sorted.length / 50);
    return extentOf(sorted.subarray(cut, sorted.length - cut));
  };
  const positive = inner(all.filter((value) => value > 0));
  const log = (all[0] ?? -1) >= 0 && positive[1] > 30 * positive[0];
  return fit(log ? positive : inner(all), log, 0, FIT);
});
