/** Which cards there are, under which headings. */
import { computed } from "@preact/signals";
import { chartId } from "../curves/settings";
import { selectedRuns } from "../runs/selection";
import { byName, matcher } from "../ui/names";
import { pins, tagFilter } from "./settings";

let sorted = { lists: new Set<readonly string[]>(), tags: [] as string[] };

/** Every scalar tag of the shown runs. New points leave the array as it is. */
export const allTags = computed(() => {
  const lists = new Set(selectedRuns.value.map((run) => run.tags));
  if (lists.size === sorted.lists.size && [...lists].every((list) => sorted.lists.has(list))) {
    return sorted.tags;
  }
  const tags = new Set<string>();
  for (const list of lists) for (const tag of list) tags.add(tag);
  const same = tags.size === sorted.tags.length && sorted.tags.every((tag) => tags.has(tag));
  sorted = { lists, tags: same ? sorted.tags : [...tags].sort(byName) };
  return sorted.tags;
});

export interface Section {
  /** What the address calls it. No prefix holds a slash, so those with one cannot clash. */
  key: string;
  title: string;
  cards: readonly string[];
}

/** Pins first, then the tags with no prefix, then each prefix. */
export const sections = computed<Section[]>(() => {
  const byPrefix = new Map<string, string[]>([["", []]]);
  for (const tag of allTags.value.filter(matcher(tagFilter.value))) {
    const prefix = tag.slice(0, Math.max(0, tag.indexOf("/")));
    const cards = byPrefix.get(prefix) ?? [];
    cards.push(chartId([tag]));
    byPrefix.set(prefix, cards);
  }
  const prefixed = [...byPrefix].map(([prefix, cards]) => ({
    key: prefix || "/",
    title: prefix || "Scalars",
    cards,
  }));
  const pinned = { key: "/pinned", title: "Pinned", cards: pins.value };
  return [pinned, ...prefixed].filter(({ cards }) => cards.length > 0);
});
