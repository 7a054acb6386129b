/** What a table's cells hold, and how they are shown, sorted, filtered and exported. */
import { formatValue } from "../ui/format";
import { byName, matcher } from "../ui/names";

/** Null where a run has no value. */
export type Cell = string | number | boolean | null | undefined;

export const STATISTICS = ["last", "lowest", "highest"] as const;

export interface Column {
  key: string;
  title: string;
  statistic?: (typeof STATISTICS)[number];
  /** An index into a row's cells. */
  index: number;
}

export interface Row {
  name: string;
  runs: string[];
  cells: Cell[];
}

export function fullTitle({ title, statistic }: Column): string {
  return statistic ? `${title} (${statistic})` : title;
}

export function cellText(cell: Cell): string {
  return typeof cell === "number" ? formatValue(cell) : String(cell ?? "");
}

/** Numbers come before text. NaN and missing cells come last, in either direction. */
export function compareCells(a: Cell, b: Cell, descending = false): number {
  const rank = (cell: Cell) =>
    cell == null ? 3 : Number.isNaN(cell) ? 2 : +(typeof cell !== "number");
  if (rank(a) !== rank(b)) return rank(a) - rank(b);
  const order =
    typeof a === "number" && typeof b === "number"
      ? +(a > b) - +(a < b)
      : byName(String(a), String(b));
  return descending ? -order : order;
}

const COMPARISONS: Record<string, (order: number) => boolean> = {
  "=": (order) => order === 0,
  "==": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

/**
 * A row passes if every term matches. `lr<0.01` compares a column, named in full or by a suffix,
 * and a metric's name means its last value. Any other term is a pattern that some cell must match.
 */
export function rowFilter(query: string, columns: readonly Column[]): (row: Row) => boolean {
  const terms = query
    .replace(/\s*([!<>=]?=|[<>])\s*/g, "$1")
    .split(/\s+/)
    .filter(Boolean);
  const tests = terms.map((term) => {
    const [, name = "", operator = "", text = ""] = /^(.+?)([!<>=]?=|[<>])(.+)$/.exec(term) ?? [];
    const column =
      columns.find(({ key, title }) => title === name || key === name) ??
      columns.find(({ title }) => [".", "/"].some((separator) => title.endsWith(separator + name)));
    const compare = COMPARISONS[operator];
    if (!column || !compare) {
      const matches = matcher(term);
      return (row: Row) => row.cells.some((cell) => matches(cellText(cell)));
    }
    return ({ cells: { [column.index]: cell } }: Row) => {
      if (cell == null || Number.isNaN(cell)) return operator === "!=";
      // Text that matches the displayed value is equal, even if the cell has more digits.
      return compare(
        cellText(cell) === text ? 0 : compareCells(cell, typeof cell === "number" ? +text : text),
      );
    };
  });
  return (row) => tests.every((test) => test(row));
}

/** Text that a spreadsheet could take for a formula gets a leading apostrophe. */
export function spreadsheetText(text: string): string {
  return /^([\t\r]|[\s\u0085]*[=+\-@])/.test(text) ? `'${text}` : text;
}

function csvField(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = spreadsheetText(cell);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(columns: readonly Column[], rows: readonly Row[]): string {
  const lines = [
    columns.map(fullTitle),
    ...rows.map((row) => columns.map(({ index }) => row.cells[index])),
  ];
  return lines.map((cells) => `${cells.map(csvField).join(",")}\n`).join("");
}
