/** What the two plots share: how rows look, and dragging out a brush. */
import { computed, useSignal } from "@preact/signals";
import { colorOf, highlighted } from "../runs/colors";
import { groups } from "../runs/groups";
import { isTicked } from "../runs/selection";
import { runsByName } from "../state/overview";
import type { Row } from "./cells";
import type { Brush } from "./model";

export interface Mark {
  row: Row;
  color: string;
  ticked: boolean;
}

const groupOf = computed(
  () => new Map(groups.value?.flatMap((group) => group.runs.map((run) => [run, group]))),
);

export function colorOfRow({ runs: [name = ""] }: Row): string {
  const owner = groupOf.value.get(name) ?? runsByName.value.get(name);
  return owner ? colorOf(owner) : "gray";
}

/** The unticked rows come first, so that they are drawn behind. */
export function marksOf(rows: readonly Row[]): Mark[] {
  const marks = rows.map((row) => ({
    row,
    color: colorOfRow(row),
    ticked: row.runs.some(isTicked.value),
  }));
  return marks.sort((a, b) => +a.ticked - +b.ticked);
}

export function isHighlighted({ name, runs }: Row): boolean {
  return name === highlighted.value || runs.includes(highlighted.value ?? "");
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `…${text.slice(1 - Math.max(2, Math.floor(length)))}` : text;
}

interface Box {
  x: Brush;
  y: Brush;
}

/**
 * Handlers for an element on which one drags out a box, in positions from its bottom left corner.
 * A click ends with no box.
 */
export function useDrag(onEnd: (box: Box | null) => void) {
  const drag = useSignal<{ from: [number, number]; to: [number, number] } | null>(null);
  const spotOf = (event: PointerEvent): [number, number] => {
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
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      drag.value = { from: spotOf(event), to: spotOf(event) };
    },
    onPointerMove(event: PointerEvent) {
      if (drag.value) drag.value = { ...drag.value, to: spotOf(event) };
    },
    onLostPointerCapture() {
      const box = drag.value && boxOf(drag.value);
      drag.value = null;
      onEnd(box && box.y[1] - box.y[0] > 0.015 ? box : null);
    },
  };
  return { box: drag.value && boxOf(drag.value), handlers };
}
