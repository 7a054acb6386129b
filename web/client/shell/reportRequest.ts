/** Describes what the page shows, for the server to draw as a report. */
import type { DeepReadonly } from "../api/client";
import type { ReportChart, ReportMedia, ReportRequest, ReportTable } from "../api/generated";
import { isPair, parseCardId, SCALARS } from "../cards/ids";
import { sections } from "../cards/registry";
import { fullCard, pins } from "../cards/settings";
import { queryOf } from "../curves/data/query";
import { layoutChartsById } from "../curves/layout";
import { hideSuperseded, ignoreOutliers, optionsOf, tagsOf } from "../curves/settings";
import { pinnedPosition } from "../media/settings";
import { colorOf } from "../runs/colors";
import { groups, sources } from "../runs/groups";
import { selectedRuns } from "../runs/selection";
import { idOfName, type MediaKind } from "../state/overview";
import { type Column, cellText, fullTitle, isSetting, type Row } from "../table/cells";
import * as model from "../table/model";
import { count } from "../ui/names";

/** These keep the request within the size that the server accepts. */
const [MAX_CARDS, MAX_ROWS, MAX_SETTINGS, MAX_CELL_LENGTH] = [600, 200, 40, 161];
const MEDIA_KINDS: readonly MediaKind[] = [
  "images",
  "text",
  "histograms",
  "audio",
  "pr_curves",
  "video",
  "tables",
  "mesh",
];

/** The card at full size comes first, then the grid's cards in their order. */
function shownCards(): string[] {
  const grid = sections.value.flatMap(({ cards }) => cards);
  return [...new Set(fullCard.value ? [fullCard.value, ...grid] : grid)];
}

function isChart(id: string): boolean {
  return parseCardId(id).kind === SCALARS || isPair(id) || layoutChartsById.value.has(id);
}

function chartOf(id: string): DeepReadonly<ReportChart> {
  return {
    title: layoutChartsById.value.get(id)?.title ?? tagsOf(id).join(", "),
    chart: { ...queryOf(id), columns: 0 },
    look: {
      yLimits: optionsOf(id).y,
      fitMost: false,
      hideSuperseded: hideSuperseded.value,
      utcOffset: -60 * new Date().getTimezoneOffset() || 0,
    },
    pinned: id === fullCard.value || pins.value.includes(id),
  };
}

function mediaOf(id: string): ReportMedia[] {
  const card = parseCardId(id);
  const kind = MEDIA_KINDS.find((kind) => kind === card.kind);
  const position = pinnedPosition(id);
  const at = position && { step: String(position.step), repeat: position.repeat };
  return kind ? [{ kind, tag: card.name, ...at }] : [];
}

export function shownTags(): Set<string> {
  const tags = (id: string) => (isChart(id) ? tagsOf(id) : mediaOf(id).map(({ tag }) => tag));
  return new Set(shownCards().flatMap(tags));
}

/** The table's rows of the selected runs, with the texts that the page shows. */
function tableOf(leftOut: string[]): ReportTable {
  const selected = new Set(selectedRuns.value.map((run) => run.name));
  const rows = model.rows.value.filter((row) => selected.has(row.name));
  const results = model.gridColumns.value.filter((column) => column.statistic);
  const isUsed = ({ index }: Column) => rows.some((row) => row.cells[index] != null);
  const settings = model.gridColumns.value.filter(isSetting).filter(isUsed);
  const hiddenRows = rows.splice(MAX_ROWS).length;
  const hiddenSettings =
    settings.splice(MAX_SETTINGS).length + (model.table.value?.leftOutCount ?? 0);
  if (hiddenRows > 0) leftOut.push(`The last ${count(hiddenRows, "row")} of the table.`);
  if (hiddenSettings > 0)
    leftOut.push(`The last ${count(hiddenSettings, "setting")} of the table.`);

  const [query, sorting] = [model.rowQuery.value.trim(), model.sorting.value];
  const hidesColumns = model.columns.value.length < model.allColumns.value.length;
  const notes = [
    query && `filter “${query}”: ${rows.length + hiddenRows} of ${count(selected.size, "run")}`,
    query && model.filter.value.problems.length > 0 && "a part of the filter is ignored",
    sorting && `sorted by ${fullTitle(sorting.column)}${sorting.descending ? ", descending" : ""}`,
    hidesColumns && "only columns that differ",
  ];
  const texts = (row: Row, columns: readonly Column[]) =>
    columns.map((column) =>
      [...cellText(row.cells[column.index], column)].slice(0, MAX_CELL_LENGTH).join(""),
    );
  return {
    note: notes.filter(Boolean).join(" · "),
    metrics: model.table.value?.chosen ?? [],
    settings: settings.map(({ title, shortTitle }) => [title, shortTitle]),
    rows: rows.map((row) => ({
      id: idOfName(row.name),
      name: row.name,
      results: texts(row, results),
      settings: texts(row, settings),
    })),
  };
}

export function reportRequest(): DeepReadonly<ReportRequest> {
  const leftOut: string[] = [];
  const runs = selectedRuns.value;
  const indexes = new Map(runs.map((run, index) => [run.id, index]));
  const [charts, media] = [shownCards().filter(isChart), shownCards().flatMap(mediaOf)];
  const unsent = charts.splice(MAX_CARDS).length + media.splice(MAX_CARDS).length;
  if (unsent > 0) leftOut.push(`The last ${count(unsent, "card")} of the page.`);
  if (ignoreOutliers.value && charts.length > 0)
    leftOut.push("“Ignore outliers”: a y axis without limits fits every point.");
  const colors = new Map(
    sources.value.flatMap(({ runs, color }) => runs.map(({ id }) => [id, color])),
  );
  const view = {
    colors: runs.map((run) => colors.get(run.id) ?? colorOf(run)),
    groups:
      groups.value &&
      sources.value.map((source) => ({
        ...source,
        runs: source.runs.flatMap((run) => indexes.get(run.id) ?? []),
      })),
    charts: charts.map(chartOf),
    media,
    table: tableOf(leftOut),
    leftOut,
  };
  return { runs: runs.map((run) => run.id), view };
}
