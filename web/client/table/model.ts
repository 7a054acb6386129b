/** The runs table's data, and its settings, which are stored in the URL. */

import { computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import { checkAll, checkOnly, listedRuns } from "../runs/selection";
import { runsByName } from "../state/overview";
import { choiceParam, flagParam, listParam, textParam } from "../state/url";
import { lazyResource } from "../state/useResource";
import { byName } from "../ui/names";
import { type Axis, axisFor } from "./axis";
import { type Column, compareCells, type Row, rowFilter, STATISTICS } from "./cells";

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

export const tableError = computed(() => result.value.error);
export const table = computed(() => result.value.data);

export const allRows = computed<Row[]>(() =>
  (table.value?.rows ?? [])
    .map(({ name, runs, hparams, results }) => {
      const numbers = results.map((value) => (value === null ? null : Number(value)));
      return { name, runs, cells: [name, ...hparams, ...numbers] };
    })
    .sort((a, b) => byName(a.name, b.name)),
);

export const allColumns = computed<Column[]>(() => {
  const { hparams = [], chosen = [] } = table.value ?? {};
  const columns = [
    { key: "run", title: "run" },
    ...hparams.map((title) => ({ key: `h:${title}`, title })),
    ...chosen.flatMap((title) =>
      STATISTICS.map((statistic) => ({ key: `${statistic}:${title}`, title, statistic })),
    ),
  ];
  return columns.map((column, index) => ({ ...column, index }));
});

/** The rows that match the run search and the filter, in order. */
export const rows = computed(() => {
  const listed = new Set(listedRuns.value.map((run) => run.name));
  const passes = rowFilter(rowQuery.value, allColumns.value);
  const found = allRows.value.filter(
    (row) => row.runs.some((run) => listed.has(run)) && passes(row),
  );
  const descending = sortBy.value.startsWith("-");
  const column = allColumns.value.find(({ key }) => key === sortBy.value.slice(+descending));
  if (!column) return found;
  return found.sort((a, b) =>
    compareCells(a.cells[column.index], b.cells[column.index], descending),
  );
});

const differing = computed(() => {
  const [first, ...others] = rows.value;
  const differs = ({ index }: Column) =>
    others.some((row) => row.cells[index] !== first?.cells[index]);
  return new Set(allColumns.value.filter(differs));
});

export const columns = computed(() => {
  const all = !onlyDiffering.value || rows.value.length < 2;
  return allColumns.value.filter(
    (column) => all || !column.key.startsWith("h:") || differing.value.has(column),
  );
});

export function axisOf(column: Column): Axis {
  return axisFor(column, rows.value);
}

/** The differing hyperparameters, then one statistic of each metric. */
export const plottable = computed(() => ({
  hparams: [...differing.value].filter(({ key }) => key.startsWith("h:")),
  results: allColumns.value.filter(
    ({ statistic, index }) =>
      statistic === plotted.value && rows.value.some((row) => row.cells[index] !== null),
  ),
}));

/** Each item is `from:to:column`, with positions along the column's axis. */
const brushItems = listParam("brush");

export type Brush = [from: number, to: number];

export const brushes = computed(() => {
  const entries = brushItems.value.map((item): [string, Brush] => {
    const [from = "", to = "", ...key] = item.split(":");
    return [key.join(":"), [+from || 0, +to || 0]];
  });
  return new Map(entries);
});

/** Sets or clears brushes, and checks only the runs that are inside every brush. */
export function setBrushes(changes: Iterable<[string, Brush | null]>): void {
  const next = [...new Map([...brushes.value, ...changes])];
  brushItems.value = next.flatMap(([key, brush]) =>
    brush ? [[...brush.map((end) => +end.toFixed(3)), key].join(":")] : [],
  );
  const tests = allColumns.value.flatMap((column) => {
    const brush = brushes.value.get(column.key);
    return brush ? [{ brush, axis: axisOf(column) }] : [];
  });
  const inside = (row: Row) =>
    tests.every(
      ({ brush: [from, to], axis }) => axis.position(row) >= from && axis.position(row) <= to,
    );
  if (tests.length === 0) checkAll();
  else checkOnly(rows.value.filter(inside).flatMap((row) => row.runs));
}
