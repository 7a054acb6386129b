/** The server assigns colours, and the user can override them. */
import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { listParam } from "../state/url";

/** Each item is six hex digits, followed by the name of a run or group. */
const choices = listParam("colors");
const chosen = computed(
  () => new Map(choices.value.map((item) => [item.slice(6), `#${item.slice(0, 6)}`])),
);

export function colorOf({ name, color }: { name: string; color: string }): string {
  const choice = chosen.value.get(name);
  return choice && /^#[0-9a-f]{6}$/.test(choice) ? choice : color;
}

export function setColor(name: string, color: string): void {
  choices.value = [
    ...choices.value.filter((item) => item.slice(6) !== name),
    color.slice(1) + name,
  ];
}

/** The run or group that is hovered in a list. Charts highlight its lines. */
export const highlighted = signal<string | null>(null);

/**
 * Pointer handlers for a row that highlights `name`. The highlight is cleared when the row
 * unmounts.
 */
export function useHighlight(name: string) {
  const onPointerEnter = () => {
    highlighted.value = name;
  };
  const onPointerLeave = () => {
    if (highlighted.peek() === name) highlighted.value = null;
  };
  useEffect(() => onPointerLeave, [name]);
  return { onPointerEnter, onPointerLeave };
}
