/**
 * Card ids, which appear in the URL. An id is `~!KIND:NAME`, or `~!KIND` for a kind with a single
 * card. The id of a scalar chart is just the list of its tags, and no list starts with `~!`.
 */
import { printList } from "../state/lists";

export const SCALARS = "scalars";
/** A chart of a training tag and a validation tag. Its `NAME` is the list of the two. */
export const PAIR = "pair";

export function cardId(kind: string, name?: string): string {
  if (name === undefined) return `~!${kind}`;
  return kind === SCALARS ? printList([name]) : `~!${kind}:${name}`;
}

export function parseCardId(id: string): { kind: string; name: string } {
  if (!id.startsWith("~!")) return { kind: SCALARS, name: id };
  const [kind = "", ...name] = id.slice(2).split(":");
  return { kind, name: name.join(":") };
}

export function isPair(id: string): boolean {
  return id.startsWith(cardId(PAIR, ""));
}

/** The id of a main chart, which has one tag or a pair. */
export function mainId(tags: readonly string[]): string {
  return tags.length > 1 ? cardId(PAIR, printList(tags)) : printList(tags);
}
