/** Shared by the two plots: the style of rows, and dragging a brush. */
import { computed, useSignal } from "@preact/signals";
import { colorOf, highlighted } from "../runs/colors";
import { groups } from "../runs/groups";
import { isChecked } from "../runs/selection";
import { runsByName } from "../state/overview";
import type { Row } from "./cells";
import type { Brush } from "./model";

export interface Mark {
  row: Row;
  color: string;
  checked: boolean;
}

const groupOf = computed(
  () => new Map(groups.value?.flatMap((group) => group.runs.map((run) => [run, group]))),
);

export function colorOfRow({ runs: [name = ""] }: Row): string {
  const owner = groupOf.value.get(name) ?? runsByName.value.get(name);
  return owner ? colorOf(owner) : "gray";
}

/** Unchecked rows come first, so that they are drawn behind the others. */
export function marksOf(rows: readonly Row[]): Mark[] {
  const marks = rows.map((row) => ({
    row,
    color: colorOfRow(row),
    checked: row.runs.some(isChecked.value),
  }));
  return marks.sort((a, b) => +a.checked - +b.checked);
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
 * Pointer handlers for dragging a box, in positions from the element's bottom left corner. A click
 * gives a null box.
 */
export function useDrag(onEnd: (box: Box | null) => void) {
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
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      drag.value = { from: positionOf(event), to: positionOf(event) };
    },
    onPointerMove(event: PointerEvent) {
      if (drag.value) drag.value = { ...drag.value, to: positionOf(event) };
    },
    onLostPointerCapture() {
      const box = drag.value && boxOf(drag.value);
      drag.value = null;
      onEnd(box && box.y[1] - box.y[0] > 0.015 ? box : null);
    },
  };
  return { box: drag.value && boxOf(drag.value), handlers };
}
