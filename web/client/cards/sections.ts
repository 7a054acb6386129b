/** The grid's sections: which cards there are, and under which headings. */
import { matcher } from "../ui/names";
import { cardId } from "./ids";
import { tagFilter } from "./settings";

export interface Section {
  /** The section's name in the URL. A tag prefix has no slash, so other keys start with a slash. */
  key: string;
  title: string;
  /** Card ids. */
  cards: readonly string[];
  /** Whether the section is closed until the user opens it. */
  startsClosed?: boolean;
}

/** Prefixes with a tag for each layer or device, which would otherwise bury the loss. */
const LISTED_LAST = new Set([
  "activation_norm",
  "dead_units",
  "grad_norm",
  "system",
  "update_ratio",
  "weight_norm",
]);

/**
 * A card of this kind for each tag that passes the tag filter, in a section for each tag prefix.
 * Tags with no prefix come first, under `heading`.
 */
export function sectionsByPrefix(
  kind: string,
  heading: string,
  tags: readonly string[],
  titleOf = (tag: string) => tag,
): Section[] {
  const cardsByPrefix = new Map<string, string[]>([["", []]]);
  for (const tag of tags.filter(matcher(tagFilter.value))) {
    const prefix = tag.slice(0, Math.max(0, titleOf(tag).indexOf("/")));
    const cards = cardsByPrefix.get(prefix) ?? [];
    cards.push(cardId(kind, tag));
    cardsByPrefix.set(prefix, cards);
  }
  const rank = ([prefix]: [string, string[]]) => Number(LISTED_LAST.has(prefix));
  const ordered = [...cardsByPrefix].sort((a, b) => rank(a) - rank(b));
  return ordered.map(([prefix, cards]) => ({
    key: prefix || `/${heading}`,
    title: prefix || heading,
    cards,
  }));
}

/** Merges sections that have the same key into the first of them, and drops empty sections. */
export function mergeSections(sections: readonly Section[]): Section[] {
  const byKey = new Map<string, Section>();
  for (const section of sections) {
    const first = byKey.get(section.key);
    byKey.set(
      section.key,
      first ? { ...first, cards: first.cards.concat(section.cards) } : section,
    );
  }
  return [...byKey.values()].filter(({ cards }) => cards.length > 0);
}
