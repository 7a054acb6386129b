/** Shared by the two plots: the style of rows, and dragging a brush. */
import { computed, useSignal } from "@preact/signals";
import { h } from "preact";
import { colorOf, highlighted } from "../runs/colors";
import { groups } from "../runs/groups";
import { isChecked } from "../runs/selection";
import { runsByName } from "../state/overview";
import { shorten } from "../ui/labels";
import type { Axis } from "./axis";
import type { Brush } from "./brushes";
import type { Row } from "./cells";

export interface Mark {
  row: Row;
  color: string;
  checked: boolean;
}

const groupOf = computed(
  () => new Map(groups.value?.flatMap((group) => group.runs.map((run) => [run, group]))),
);

export function colorOfRow({ name }: Row): string {
  const owner = groupOf.value.get(name) ?? runsByName.value.get(name);
  return owner ? colorOf(owner) : "gray";
}

/** Unchecked rows come first, so that they are drawn behind the others. */
export function marksOf(rows: readonly Row[]): Mark[] {
  const marks = rows.map((row) => ({
    row,
    color: colorOfRow(row),
    checked: isChecked.value(row.name),
  }));
  return marks.sort((a, b) => +a.checked - +b.checked);
}

/** At most `limit` marks, from all over the list. Checked ones are kept before the others. */
export function thinned(marks: Mark[], limit: number): Mark[] {
  if (marks.length <= limit) return marks;
  // A regular stride could fall in step with a grid of settings.
  const rank = (mark: Mark, index: number) => ((index * Math.SQRT2) % 1) - +mark.checked;
  const ranks = Float64Array.from(marks, rank).sort();
  return marks.filter((mark, index) => rank(mark, index) < (ranks[limit] ?? 0));
}

export function isCrowd(rows: readonly unknown[]): boolean {
  return rows.length > 100;
}

/**
 * The props that give a mark its tooltip. In a crowd, only the hovered mark has a `title` element,
 * since Chromium takes seconds to style thousands of them under marks of different colours.
 */
export function tooltip(inCrowd: boolean, text: () => string) {
  if (!inCrowd) return { children: h("title", null, text()) };
  return {
    onPointerEnter({ currentTarget: mark }: { currentTarget: Element }) {
      const title = document.createElementNS(mark.namespaceURI, "title");
      title.textContent = text();
      mark.append(title);
      mark.addEventListener("pointerleave", () => title.remove(), { once: true });
    },
  };
}

export function isHighlighted({ name }: Row): boolean {
  return name === highlighted.value;
}

/** The width of a character in the plots. */
export const CHAR_WIDTH = 6.4;
/** A drag of fewer pixels is a click. */
const CLICK_DISTANCE = 4;

/** The axis's ticks, with text cut to `length` characters. A number is never cut. */
export function labelledTicks({ ticks }: Axis, length: number): Axis["ticks"] {
  const labels = shorten(
    ticks.map(({ label }) => label),
    length,
  );
  return ticks.map((tick, at) => (tick.isText ? { ...tick, label: labels[at] ?? "" } : tick));
}

export function labelWidth(ticks: Axis["ticks"]): number {
  return CHAR_WIDTH * Math.max(0, ...ticks.map(({ label }) => label.length));
}

interface Box {
  x: Brush;
  y: Brush;
}

/**
 * Pointer handlers for dragging a box, in positions from the element's bottom left corner. A click
 * gives a null box. Only a drag along one of `sides` counts.
 */
export function useDrag(sides: readonly (keyof Box)[], onEnd: (box: Box | null) => void) {
  const drag = useSignal<{ from: [number, number]; to: [number, number] } | null>(null);
  const positionOf = (event: PointerEvent): [number, number] => {
    const area = (event.currentTarget as Element).getBoundingClientRect();
    const inside = (position: number) => Math.max(0, Math.min(position, 1));
    return [
      inside((event.clientX - area.left) / area.width),
      inside((area.bottom - event.clientY) / area.height),
    ];
  };
  const boxOf = ({ from, to }: NonNullable<typeof drag.value>): Box => {
    const ends = (side: 0 | 1): Brush => [
      Math.min(from[side], to[side]),
      Math.max(from[side], to[side]),
    ];
    return { x: ends(0), y: ends(1) };
  };
  const handlers = {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      drag.value = { from: positionOf(event), to: positionOf(event) };
    },
    onPointerMove(event: PointerEvent) {
      if (drag.value) drag.value = { ...drag.value, to: positionOf(event) };
    },
    onLostPointerCapture(event: PointerEvent) {
      if (!drag.value) return;
      const box = boxOf(drag.value);
      const { width: x, height: y } = (event.currentTarget as Element).getBoundingClientRect();
      const lengthOf = (side: keyof Box) => (box[side][1] - box[side][0]) * { x, y }[side];
      drag.value = null;
      onEnd(sides.some((side) => lengthOf(side) > CLICK_DISTANCE) ? box : null);
    },
  };
  return { box: drag.value && boxOf(drag.value), handlers };
}
