/** Lays sections out in the grid's rows. Consecutive short sections share a row. */
import type { Section } from "./sections";

/** The part of a section that is in one row. */
export interface Part {
  section: Section;
  /** Whether the section begins here, under its heading. */
  first: boolean;
  open: boolean;
  column: number;
  cards: readonly string[];
}

export function rowsOf(all: readonly Section[], closed: readonly string[], columns: number) {
  const rows: Part[][] = [];
  let free = 0;
  for (const section of all) {
    const { cards } = section;
    const open = closed.includes(section.key) === (section.startsClosed ?? false);
    if (cards.length <= free) {
      rows.at(-1)?.push({ section, first: true, open, column: columns - free, cards });
      free -= cards.length;
      continue;
    }
    for (let from = 0; from < (open ? cards.length : 1); from += columns) {
      const part = cards.slice(from, from + columns);
      rows.push([{ section, first: from === 0, open, column: 0, cards: part }]);
    }
    free = columns - cards.length;
  }
  return rows;
}
