/** The grid's sections: which cards there are, and under which headings. */
import type { FirstScreen } from "../api/generated";
import { cardId, mainId, SCALARS } from "./ids";

export interface Section {
  /** The section's name in the URL. A tag prefix has no slash, so other keys start with a slash. */
  key: string;
  title: string;
  /** Card ids. */
  cards: readonly string[];
  /** Whether the section is closed until the user opens it. */
  startsClosed?: boolean;
}

/** A card of this kind for each tag, in a section for each prefix. Tags with none come first, under `heading`. */
export function sectionsByPrefix(
  kind: string,
  heading: string,
  tags: readonly string[],
  titleOf = (tag: string) => tag,
): Section[] {
  const cardsByPrefix = new Map<string, string[]>([["", []]]);
  for (const tag of tags) {
    const prefix = tag.slice(0, Math.max(0, titleOf(tag).indexOf("/")));
    const cards = cardsByPrefix.get(prefix) ?? [];
    cards.push(cardId(kind, tag));
    cardsByPrefix.set(prefix, cards);
  }
  return [...cardsByPrefix].map(([prefix, cards]) => ({
    key: prefix || `/${heading}`,
    title: prefix || heading,
    cards,
  }));
}

/** The sections for these sorted tags. A tag that shares a main chart has its own chart too. */
export function scalarSections(screen: FirstScreen, shown: readonly string[]): Section[] {
  const rare = new Set(screen.rare);
  const sorted = shown.toSorted((a, b) => +rare.has(a) - +rare.has(b));
  const rest = new Set(sorted);
  const main = screen.main.map((tags) => tags.filter((tag) => rest.has(tag)));
  for (const [tag = "", other] of main) if (other === undefined) rest.delete(tag);
  const taking = (key: string, title: string, tags: readonly string[]) => {
    const listed = new Set(tags);
    const taken = sorted.filter((tag) => listed.has(tag) && rest.delete(tag));
    return { key, title, cards: taken.map((tag) => cardId(SCALARS, tag)) };
  };
  const cards = [...new Set(main.filter((tags) => tags.length > 0).map(mainId))];
  return [
    { key: "/main", title: "Losses and metrics", cards },
    taking("/speed", "Speed and progress", screen.speed),
    taking("system", "System", screen.system),
    taking("/constants", "Constants", screen.constants),
    ...[false, true].flatMap((isRare) => {
      const tags = [...rest].filter((tag) => rare.has(tag) === isRare);
      return sectionsByPrefix(SCALARS, "Scalars", tags).filter(({ cards }) => cards.length > 0);
    }),
  ];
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
