/**
 * Card ids, which appear in the URL. An id is `~!KIND:NAME`, or `~!KIND` for a kind with a single
 * card. The id of a scalar chart is just the list of its tags, and no list starts with `~!`.
 */
import { printList } from "../state/lists";

export const SCALARS = "scalars";

export function cardId(kind: string, name?: string): string {
  if (name === undefined) return `~!${kind}`;
  return kind === SCALARS ? printList([name]) : `~!${kind}:${name}`;
}

export function parseCardId(id: string): { kind: string; name: string } {
  if (!id.startsWith("~!")) return { kind: SCALARS, name: id };
  const [kind = "", ...name] = id.slice(2).split(":");
  return { kind, name: name.join(":") };
}
