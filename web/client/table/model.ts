/** The runs table's data, and its settings, which are stored in the URL. */

import { computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import { listedRuns } from "../runs/selection";
import { namesById, runsByName } from "../state/overview";
import { choiceParam, flagParam, listParam, textParam } from "../state/url";
import { lazyResource, whenLoaded } from "../state/useResource";
import { byName } from "../ui/names";
import { type Axis, axisFor } from "./axis";
import {
  byVariation,
  type Column,
  compareCells,
  differingSettings,
  isSetting,
  type Row,
  STATISTICS,
  settingCell,
} from "./cells";
import { columnOfKey, shortNames } from "./columnNames";
import { digitsToTellApart } from "./digits";
import { rowFilter } from "./filter";

export const mode = choiceParam("table", ["all", "results"]);
/** The tags that get columns. If it is empty, the server picks tags that look like results. */
export const chosenMetrics = listParam("metrics");
export const rowQuery = textParam("where");
export const onlyDiffering = flagParam("differ", true);
/** A column's key, after a minus sign for descending order. */
export const sortBy = textParam("sort");
export const plotted = choiceParam("stat", STATISTICS);
export const scatterX = textParam("sx");
export const scatterY = textParam("sy");

const result = lazyResource(() => {
  const metrics = chosenMetrics.value;
  const load = (signal: AbortSignal) => fetchJson("table", { metrics }, signal);
  return runsByName.value && { key: JSON.stringify(metrics), load };
}, 300);

export const tableLoaded = () => whenLoaded(result);
export const tableError = computed(() => result.value.error);
export const table = computed(() => result.value.data);

export const allRows = computed<Row[]>(() =>
  (table.value?.rows ?? [])
    .map(({ id, hparams, results, ...row }) => {
      const name = namesById.value.get(id) ?? row.name;
      const numbers = results.map((value) => (value === null ? null : Number(value)));
      const automaticName = runsByName.peek().get(name)?.automaticName;
      return { name, automaticName, cells: [name, ...hparams.map(settingCell), ...numbers] };
    })
    .sort((a, b) => byName(a.name, b.name)),
);

export const allColumns = computed<Column[]>(() => {
  const { hparams = [], chosen = [] } = table.value ?? {};
  const facts = new Set(table.value?.facts);
  const short = shortNames(hparams);
  const columns: Omit<Column, "index">[] = [
    { key: "run", title: "run", shortTitle: "run" },
    ...hparams.map((title, at) => ({
      key: `h:${title}`,
      title,
      shortTitle: short[at] ?? title,
      isFact: facts.has(title),
    })),
    ...chosen.flatMap((title) =>
      STATISTICS.map((statistic) => ({
        key: `${statistic}:${title}`,
        title,
        shortTitle: title,
        statistic,
      })),
    ),
  ];
  const digitsAt = (index: number) =>
    digitsToTellApart(allRows.value.map((row) => Number(row.cells[index] ?? Number.NaN)));
  return columns.map((column, index) => ({
    ...column,
    index,
    digits: column.statistic && digitsAt(index),
  }));
});

export const filter = computed(() => rowFilter(rowQuery.value, allColumns.value, allRows.value));

export const sorting = computed(() => {
  const descending = sortBy.value.startsWith("-");
  const column = columnOfKey(sortBy.value.slice(+descending), allColumns.value);
  return column && { column, descending };
});

/** The rows that match the run search. */
export const listedRows = computed(() => {
  const listed = new Set(listedRuns.value.map((run) => run.name));
  return allRows.value.filter((row) => listed.has(row.name));
});

/** The rows that match the run search and the filter, in order. */
export const rows = computed(() => {
  const found = listedRows.value.filter(filter.value.passes);
  if (!sorting.value) return found;
  const { column, descending } = sorting.value;
  return found.sort((a, b) =>
    compareCells(a.cells[column.index], b.cells[column.index], descending),
  );
});

const differing = computed(() =>
  byVariation(differingSettings(allColumns.value, rows.value), allRows.value),
);

export const columns = computed(() => {
  if (!onlyDiffering.value || rows.value.length < 2) return allColumns.value;
  const kept = new Set(differing.value);
  return allColumns.value.filter((column) => !isSetting(column) || kept.has(column));
});

const LEADING_FACTS = ["run.status", "run.format", "run.group", "run.tags"];

/** The same columns with the main facts and the differing settings first, since the others may be out of view. */
export const gridColumns = computed(() => {
  const leading = LEADING_FACTS.flatMap((title) =>
    columns.value.filter((column) => column.isFact && column.title === title),
  );
  // The first column already shows the name.
  const others = differing.value.filter(({ isFact, title }) => !isFact || title !== "run.name");
  const first = new Set([...leading, ...others]);
  return columns.value.filter((column) => !first.has(column)).toSpliced(1, 0, ...first);
});

export function axisOf(column: Column): Axis {
  return axisFor(column, rows.value);
}

/** The differing hyperparameters, then one statistic of each metric. */
export const plottable = computed(() => ({
  hparams: differing.value.filter((column) => !column.isFact),
  results: allColumns.value.filter(
    ({ statistic, index }) =>
      statistic === plotted.value && rows.value.some((row) => row.cells[index] !== null),
  ),
}));
