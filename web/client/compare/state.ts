/** The two rows of the runs table that are compared, and their diff. */

import { computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import { isChecked } from "../runs/selection";
import { idOfName, nameOfId, revisionKey, runsByName } from "../state/overview";
import { textParam } from "../state/url";
import { lazyResource } from "../state/useResource";
import type { Row } from "../table/cells";
import { allRows } from "../table/model";

export const [chosenA, chosenB] = [textParam("a"), textParam("b")];
export const chosenTag = textParam("compare-tag");

/** The compared rows. The default is the first two checked rows. */
export const pair = computed<[Row, Row] | null>(() => {
  const rows = allRows.value;
  const named = (id: string) => rows.find((row) => row.name === nameOfId(id));
  const fallback = (other?: Row) =>
    [...rows.filter((row) => isChecked.value(row.name)), ...rows].find((row) => row !== other);
  const a = named(chosenA.value) ?? fallback(named(chosenB.value));
  const b = named(chosenB.value) ?? fallback(a);
  return a && b ? [a, b] : null;
});

export function runsOf(row: Row) {
  return [runsByName.value.get(row.name) ?? []].flat();
}

/** A string, so that a change in any other run does not refresh the diff. */
const revision = computed(() =>
  JSON.stringify(pair.value?.map((row) => [row.name, revisionKey(runsOf(row))]) ?? null),
);

export const diffResult = lazyResource(
  () => {
    const [a, b] = pair.peek() ?? [];
    if (!revision.value || !a || !b) return null;
    const names = { a: idOfName(a.name), b: idOfName(b.name) };
    return { key: JSON.stringify(names), load: (signal) => fetchJson("diff", names, signal) };
  },
  500,
  (diff) => Boolean(diff.graph?.problem),
);
