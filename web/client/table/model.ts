/** The runs table's data, and its settings, which are stored in the URL. */

import { computed, signal } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { Table } from "../api/generated";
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
  toCsv,
} from "./cells";
import { columnOfKey, columnsCalled, shortNames } from "./columnNames";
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

/** Settings that a large table shows besides those that vary most. */
export const addedSettings = listParam("add");

/** The settings that an answer has left out so far. */
const leftOutSettings = signal<readonly string[]>([]);

/** Those of them that the user has named. Only a change to these needs another request. */
const wanted = computed(() => {
  if (leftOutSettings.value.length === 0) return "[]";
  const columns = leftOutSettings.value.map((title, index) => ({
    key: `h:${title}`,
    title,
    shortTitle: title,
    index,
  }));
  const keys = [sortBy.value.replace(/^-/, ""), scatterX.value, scatterY.value];
  const names = [...rowQuery.value.split(/[\s<>=!,]+/), ...keys].filter(Boolean);
  const named = names.flatMap((name) => columnsCalled(name, columns).map(({ title }) => title));
  return JSON.stringify([...new Set([...addedSettings.value, ...named])].sort());
});

const result = lazyResource(() => {
  const request = { metrics: chosenMetrics.value, wanted: JSON.parse(wanted.value) as string[] };
  const load = async (signal: AbortSignal) => {
    const table = await fetchJson("table", request, signal);
    const all = new Set([...leftOutSettings.peek(), ...table.leftOut]);
    if (all.size > leftOutSettings.peek().length) leftOutSettings.value = [...all];
    return table;
  };
  return runsByName.value && { key: JSON.stringify(request), load };
}, 300);

export const tableLoaded = () => whenLoaded(result);
export const tableError = computed(() => result.value.error);
export const table = computed(() => result.value.data);

function rowsOf(table: Table | undefined): Row[] {
  return (table?.rows ?? [])
    .map(({ id, hparams, results, ...row }) => {
      const name = namesById.value.get(id) ?? row.name;
      const numbers = results.map((value) => (value === null ? null : Number(value)));
      const automaticName = runsByName.peek().get(name)?.automaticName;
      return { name, automaticName, cells: [name, ...hparams.map(settingCell), ...numbers] };
    })
    .sort((a, b) => byName(a.name, b.name));
}

function columnsOf(table: Table | undefined, rows: readonly Row[]): Column[] {
  const { hparams = [], chosen = [], leftOut = [] } = table ?? {};
  const facts = new Set(table?.facts);
  const short = shortNames([...hparams, ...leftOut]);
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
    digitsToTellApart(rows.map((row) => Number(row.cells[index] ?? Number.NaN)));
  return columns.map((column, index) => ({
    ...column,
    index,
    digits: column.statistic && digitsAt(index),
  }));
}

export const allRows = computed(() => rowsOf(table.value));
export const allColumns = computed(() => columnsOf(table.value, allRows.value));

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

function shownOf(all: Column[], rows: readonly Row[], differing: () => Column[]): Column[] {
  if (!onlyDiffering.value || rows.length < 2) return all;
  const kept = new Set(differing());
  const isAdded = ({ title }: Column) => addedSettings.value.includes(title);
  return all.filter((column) => !isSetting(column) || kept.has(column) || isAdded(column));
}

export const columns = computed(() => shownOf(allColumns.value, rows.value, () => differing.value));

/** The rows that are shown, with the settings that a large table leaves out. */
export async function wholeCsv(): Promise<string> {
  if (!table.value?.leftOutCount) return toCsv(columns.value, rows.value);
  const names = rows.value.map((row) => row.name);
  const whole = await fetchJson("table", { metrics: table.value.chosen, whole: true });
  const byName = new Map(rowsOf(whole).map((row) => [row.name, row]));
  const shown = names.flatMap((name) => byName.get(name) ?? []);
  const all = columnsOf(whole, shown);
  return toCsv(
    shownOf(all, shown, () => differingSettings(all, shown)),
    shown,
  );
}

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
