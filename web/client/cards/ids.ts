/**
 * What the address calls a card. A chart's id is the list of its tags. Any other begins with `~!`,
 * as no list does.
 */
import { MEDIA_KINDS, type MediaKind } from "../state/overview";

export const UNDRAWN = "~!undrawn";

export function cardId(kind: MediaKind | "layout", name: string): string {
  return `~!${kind}:${name}`;
}

export function mediaOf(id: string): { kind: MediaKind; tag: string } | undefined {
  const kind = MEDIA_KINDS.find((kind) => id.startsWith(cardId(kind, "")));
  return kind && { kind, tag: id.slice(cardId(kind, "").length) };
}

/** PyTorch adds a suffix to the tag of a text. */
export function mediaTitle(tag: string): string {
  return tag.replace(/(.)\/text_summary$/, "$1");
}
