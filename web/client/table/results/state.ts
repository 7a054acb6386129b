/** The results table, which the server computes as it does for `board table`. */
import { computed } from "@preact/signals";
import { fetchJson } from "../../api/client";
import { legend, textsByKey } from "../../figure/settings";
import { groupBy } from "../../runs/groups";
import { selectedRuns } from "../../runs/selection";
import { runsByName } from "../../state/overview";
import { listParam, printList, textParam } from "../../state/url";
import { lazyResource } from "../../state/useResource";
import { chosenMetrics, rowQuery, sortBy } from "../model";

/** `last`, `best`, `min`, `max` or `at-best:TAG`. */
export const statistic = textParam("result", "last");
/** If it is empty, the server picks the settings that tell the rows apart. */
export const chosenSettings = listParam("columns");
/** The tag for which the settings are ranked. The default is the table's first. */
export const chosenTarget = textParam("matters");

/** By a column's key: the user's text. The rows have those of the figure's legend. */
export const headings = textsByKey(listParam("headings"));

export const request = computed(() => ({
  runs: selectedRuns.value.map((run) => run.id),
  fields: {
    metrics: printList(chosenMetrics.value),
    columns: printList(chosenSettings.value),
    result: statistic.value,
    group: groupBy.value,
    where: rowQuery.value,
    sort: sortBy.value,
    "figure-legend": printList(legend.items.value),
    headings: printList(headings.items.value),
  },
}));

export const results = lazyResource(() => {
  const current = request.value;
  const load = (signal: AbortSignal) => fetchJson("results", current, signal);
  return runsByName.value && { key: JSON.stringify(current), load };
}, 300);

/** The names of the table's settings or tags. */
export function shown(prefix: "h:" | "value:"): string[] {
  const keys = results.value.data?.table.columns.map(({ key }) => key) ?? [];
  return keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

export const target = computed(() => {
  const tags = shown("value:");
  return tags.includes(chosenTarget.value) ? chosenTarget.value : tags[0];
});

export const importance = lazyResource(() => {
  const [table, tag] = [request.value, target.value];
  if (tag === undefined || !runsByName.value) return null;
  const load = (signal: AbortSignal) => fetchJson("results/importance", { table, tag }, signal);
  return { key: JSON.stringify([table, tag]), load };
}, 2000);
