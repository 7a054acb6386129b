/** Which cards there are, under which headings. */
import { computed } from "@preact/signals";
import { chartId } from "../curves/settings";
import { selectedRuns } from "../runs/selection";
import { MEDIA_KINDS, type MediaKind, type Run, status } from "../state/overview";
import { byName, matcher } from "../ui/names";
import { cardId, mediaTitle, UNDRAWN } from "./ids";
import { categories, layoutErrors } from "./layout";
import { pins, tagFilter } from "./settings";

/** Every tag in the shown runs' lists. New points leave the array as it is. */
function unionOf(listOf: (run: Run) => readonly string[] | undefined) {
  let sorted = { lists: new Set<ReturnType<typeof listOf>>(), tags: [] as string[] };
  return computed(() => {
    const lists = new Set(selectedRuns.value.map(listOf));
    if (lists.size === sorted.lists.size && [...lists].every((list) => sorted.lists.has(list))) {
      return sorted.tags;
    }
    const tags = new Set<string>();
    for (const list of lists) for (const tag of list ?? []) tags.add(tag);
    const same = tags.size === sorted.tags.length && sorted.tags.every((tag) => tags.has(tag));
    sorted = { lists, tags: same ? sorted.tags : [...tags].sort(byName) };
    return sorted.tags;
  });
}

/** The scalar ones. */
export const allTags = unionOf((run) => run.tags);

const mediaTags = MEDIA_KINDS.map((kind) => ({ kind, tags: unionOf((run) => run.media[kind]) }));

const HEADINGS: Record<MediaKind, string> = {
  histograms: "Histograms",
  images: "Images",
  text: "Text",
  audio: "Audio",
  pr_curves: "PR curves",
};

export interface Section {
  /** What the address calls it. No prefix holds a slash, so those with one cannot clash. */
  key: string;
  title: string;
  cards: readonly string[];
  /** Whether it is closed until the user opens it. */
  startsClosed?: boolean;
}

/** A section for each prefix, those with curves first. Tags with none go under their kind. */
const tagSections = computed<Section[]>(() => {
  const matches = matcher(tagFilter.value);
  const found = new Map<string, Section & { cards: string[] }>();
  const begin = (key: string, title: string) => {
    const section = found.get(key) ?? { key, title, cards: [] };
    found.set(key, section);
    return section;
  };
  const place = (
    heading: string,
    tags: string[],
    idOf: (tag: string) => string,
    nameOf = (tag: string) => tag,
  ) => {
    const loose = begin(`/${heading}`, heading);
    for (const tag of tags.filter(matches)) {
      const prefix = tag.slice(0, Math.max(0, nameOf(tag).indexOf("/")));
      (prefix ? begin(prefix, prefix) : loose).cards.push(idOf(tag));
    }
  };
  place("Scalars", allTags.value, (tag) => chartId([tag]));
  for (const { kind, tags } of mediaTags) {
    place(HEADINGS[kind], tags.value, (tag) => cardId(kind, tag), mediaTitle);
  }
  return [...found.values()];
});

const hasUndrawn = computed(() => {
  const names = status.value?.undrawn.flatMap(({ kind, tags }) => [kind, ...tags]) ?? [];
  return [...names, ...layoutErrors.value].some(matcher(tagFilter.value));
});

export const sections = computed<Section[]>(() => {
  const matches = matcher(tagFilter.value);
  const laidOut = categories.value.map(({ title, closed, charts }) => ({
    key: `/layout/${title}`,
    title,
    startsClosed: closed,
    cards: charts.filter((chart) => [chart.title, ...chart.tags].some(matches)).map(({ id }) => id),
  }));
  return [
    { key: "/pinned", title: "Pinned", cards: pins.value },
    ...laidOut,
    ...tagSections.value,
    { key: "/other", title: "Other", cards: hasUndrawn.value ? [UNDRAWN] : [] },
  ].filter(({ cards }) => cards.length > 0);
});
