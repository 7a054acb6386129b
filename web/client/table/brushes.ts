/** Brushes: ranges that are dragged along the plots' axes, and check the runs inside them. */
import { batch, computed, effect } from "@preact/signals";
import { checkedState, checkOnly, restoreChecked, runSearch } from "../runs/selection";
import { listParam } from "../state/url";
import { columnOfKey } from "./columnNames";
import * as model from "./model";

export type Brush = [from: number, to: number];

/** Each item is `from:to:column`, with positions along the column's axis. */
const brushItems = listParam("brush");

/** By the key of the column. */
export const brushes = computed(() => {
  const entries = brushItems.value.flatMap((item): [string, Brush][] => {
    const [from = "", to = "", ...key] = item.split(":");
    const column = columnOfKey(key.join(":"), model.allColumns.value);
    return column ? [[column.key, [+from || 0, +to || 0]]] : [];
  });
  return new Map(entries);
});

const brushedRuns = computed(() => {
  const tests = model.allColumns.value.flatMap((column) => {
    const brush = brushes.value.get(column.key);
    return brush ? [{ brush, axis: model.axisOf(column) }] : [];
  });
  if (tests.length === 0) return [];
  const inside = model.rows.value.filter((row) =>
    tests.every(
      ({ brush: [from, to], axis }) => axis.position(row) >= from && axis.position(row) <= to,
    ),
  );
  return inside.map((row) => row.name);
});

let checkedBeforeBrushing = "";

/**
 * Sets or clears brushes, and checks only the runs that are inside every brush. Clearing the last
 * brush checks the runs that were checked before the first.
 */
export function setBrushes(changes: readonly [string, Brush | null][]): void {
  if (changes.every(([key, brush]) => !brush && !brushes.value.has(key))) return;
  if (brushes.value.size === 0) checkedBeforeBrushing = checkedState.value;
  batch(() => {
    brushItems.value = [...new Map([...brushes.value, ...changes])].flatMap(([key, brush]) =>
      brush ? [[...brush.map((end) => +end.toFixed(3)), key].join(":")] : [],
    );
    if (brushes.value.size === 0) restoreChecked(checkedBeforeBrushing);
    else checkOnly(brushedRuns.value);
  });
}

/**
 * Removes the brushes, and leaves the runs checked as they are, when `describe()` changes. A change
 * that comes with other brushes, as after Back, does not count. Returns the function that stops this.
 */
function removeBrushesOnChange(describe: () => unknown): () => void {
  let before: { items: readonly string[]; description: string } | undefined;
  return effect(() => {
    const items = brushItems.value;
    const description = items.length > 0 ? JSON.stringify(describe()) : "";
    const isStale = items === before?.items && description !== before.description;
    before = { items, description };
    if (isStale) brushItems.value = [];
  });
}

// A brush is a position on an axis, so it would mean other values after any of these changes.
removeBrushesOnChange(() =>
  [
    checkedState,
    runSearch,
    model.rowQuery,
    model.chosenMetrics,
    model.onlyDiffering,
    model.plotted,
    model.scatterX,
    model.scatterY,
  ].map((setting) => setting.value),
);

/** Removes the brushes once new points move a run into or out of them. The table must be loaded. */
export function watchBrushedRuns(): () => void {
  return removeBrushesOnChange(() => brushedRuns.value.toSorted());
}
