/** The kinds of card. `shell/cardKinds.ts` lists them, so this folder depends on none of them. */
import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { ComponentType } from "preact";
import { ErrorBoundary, ErrorNotice } from "../ui/errors";
import { arranged, PINNED } from "./arrange";
import { type CardProps, Frame } from "./Frame";
import { parseCardId, SCALARS } from "./ids";
import { mergeSections, type Section } from "./sections";
import { pins, sectionOrder } from "./settings";

export interface CardKind {
  /** The `KIND` in the ids of its cards. */
  name: string;
  /** Exists only while the card is on screen, and loads its own data. */
  Card: ComponentType<CardProps>;
  /** The cards of this kind that the grid offers, given the selected runs and the tag filter. */
  sections: ReadonlySignal<readonly Section[]>;
}

const kinds = signal<readonly CardKind[]>([]);

/** The order of the kinds is the order of their sections in the grid. */
export function registerCardKinds(all: readonly CardKind[]): void {
  kinds.value = all;
}

const offered = computed(() =>
  mergeSections([
    { key: PINNED, title: "Pinned", cards: pins.value },
    ...kinds.value.flatMap((kind) => kind.sections.value),
  ]),
);

/** Every section of the grid, in order. */
export const sections = computed(() => arranged(offered.value, sectionOrder.value));

/** The card with this id. An id of any other kind gives a chart, which is empty if the id lists no tags. */
export function Card(props: CardProps) {
  const named = (name: string) => kinds.value.find((kind) => kind.name === name);
  const id = parseCardId(props.id);
  const kind = named(id.kind) ?? named(SCALARS);
  const fallback = (error: string) => (
    <Frame {...props} title={id.name}>
      <ErrorNotice error={error} />
    </Frame>
  );
  return <ErrorBoundary fallback={fallback}>{kind && <kind.Card {...props} />}</ErrorBoundary>;
}
