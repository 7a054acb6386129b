/** The server hands out colours; the user may change them. */
import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { listParam } from "../state/url";

/** Each is six hex digits, then the name of a run or group. */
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

/** The run or group under the pointer in a list, which the charts bring forward. */
export const highlighted = signal<string | null>(null);

/** The handlers of a row that highlights `name`. A row that goes away takes its highlight along. */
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
