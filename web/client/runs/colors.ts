/** The server assigns colours, and knows the workspace's. One in the address wins over both. */
import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { idOfName, nameOfId, runsByName } from "../state/overview";
import { listParam } from "../state/url";
import { canEdit } from "../state/workspace";
import { saveColor } from "./editing/changes";

/** Each item is six hex digits, followed by the id of a run or the name of a group. */
const choices = listParam("colors");
const chosen = computed(
  () => new Map(choices.value.map((item) => [nameOfId(item.slice(6)), `#${item.slice(0, 6)}`])),
);

/** A run, or a group, which has no id. */
export interface Colored {
  id?: string;
  name: string;
  color: string;
}

export function colorOf({ name, color }: Colored): string {
  const choice = chosen.value.get(name) ?? chosen.value.get(nameOfId(name));
  return choice && /^#[0-9a-f]{6}$/.test(choice) ? choice : color;
}

/** A run's colour is saved in the workspace if that can be changed. A group's is part of the view. */
export async function setColor({ id, name }: Colored, color: string): Promise<void> {
  const others = () => choices.value.filter((item) => nameOfId(item.slice(6)) !== nameOfId(name));
  const run = id === undefined ? undefined : runsByName.value.get(name);
  if (!run || !canEdit.value)
    choices.value = [...others(), color.slice(1) + (id ?? idOfName(name))];
  else if (await saveColor(run, color)) choices.value = others();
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
