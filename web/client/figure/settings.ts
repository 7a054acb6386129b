/** The figure's settings, which are stored in the URL. `query/figure/saved.rs` reads them for `board plot`. */
import { batch, computed, type Signal } from "@preact/signals";
import { panels } from "../curves/panels";
import {
  choiceParam,
  flagParam,
  listParam,
  numberParam,
  parseList,
  printList,
  textParam,
} from "../state/url";

export { panels };

export const MAX_PANELS = 12;
/** The number of dash patterns, which distinguish a panel's tags. */
export const MAX_TAGS = 6;
export const PIXELS_PER_INCH = 96;

export const title = textParam("figure-title");
/** Empty, or a value of `board plot --size`. */
export const size = textParam("figure-size");
/** For these two, 0 leaves the choice to the server. */
export const height = numberParam("figure-height", 0, 0, 4000);
export const perRow = numberParam("figure-row", 0, 0, MAX_PANELS);
export const lines = choiceParam("figure-lines", ["patterns", "grey", "solid"]);
export const notesInCaption = flagParam("figure-caption");

/** A list whose items are each a key and its texts. An item with no text is not stored. */
export function textsByKey(items: Signal<readonly string[]>) {
  const all = computed(
    () => new Map(items.value.map(parseList).map(([key = "", ...texts]) => [key, texts])),
  );
  const set = (key: string, texts: readonly string[]) => {
    const kept = [...new Map(all.value).set(key, [...texts])].filter(([, some]) =>
      some.some(Boolean),
    );
    items.value = kept.map(([key, some]) => printList([key, ...some]));
  };
  return { items, all, set, get: (key: string) => all.value.get(key) ?? [] };
}

/** By panel: its title, its x label and its y label. */
export const labels = textsByKey(listParam("figure-labels"));
/** By the key of a name in the legend: the user's text. */
export const legend = textsByKey(listParam("figure-legend"));

/** Gives a panel another chart, and keeps its labels. With no chart, removes the panel. */
export function replacePanel(id: string, next: string | null): void {
  batch(() => {
    if (next !== null && !panels.value.includes(next)) labels.set(next, labels.get(id));
    labels.set(id, []);
    panels.value = [...new Set(panels.value.flatMap((one) => (one === id ? (next ?? []) : one)))];
  });
}

export function swapPanels(first: number): void {
  const [before, pair] = [panels.value, panels.value.slice(first, first + 2)];
  panels.value = [...before.slice(0, first), ...pair.reverse(), ...before.slice(first + 2)];
}
