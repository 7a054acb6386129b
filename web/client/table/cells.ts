/** What a table's cells hold, and how they are shown, sorted and exported. */
import { byName, type Named } from "../ui/names";
import { exactText, resultText } from "./digits";

/** Null where a run has no value. */
export type Cell = string | number | bigint | boolean | null | undefined;

export const STATISTICS = ["last", "lowest", "highest"] as const;

export interface Column {
  key: string;
  title: string;
  /** The title, or for a setting with a long name a unique ending of it. */
  shortTitle: string;
  statistic?: (typeof STATISTICS)[number];
  /** The significant digits of a result. A setting has none, and is shown exactly. */
  digits?: number;
  /** Set for what a tracker records besides settings, such as `run.status`. */
  isFact?: boolean;
  /** An index into a row's cells. */
  index: number;
}

export interface Row extends Named {
  cells: Cell[];
}

export function isSetting({ key }: Column): boolean {
  return key.startsWith("h:");
}

export function isNumeric(cell: Cell): cell is number | bigint {
  return typeof cell === "number" || typeof cell === "bigint";
}

/** JSON has no numbers for integers beyond 2^53 or for values that are not finite, so they come as text. */
export function settingCell(value: Cell): Cell {
  if (typeof value !== "string") return value;
  if (/^(NaN|-?Infinity)$/.test(value)) return Number(value);
  return /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(+value) ? BigInt(value) : value;
}

export function fullTitle({ title, statistic }: Column): string {
  return statistic ? `${title} (${statistic})` : title;
}

export function cellText(cell: Cell, { digits }: Pick<Column, "digits">): string {
  if (typeof cell !== "number") return String(cell ?? "");
  return digits ? resultText(cell, digits) : exactText(cell);
}

/** With every digit that was logged. */
export function fullText(cell: Cell, { digits }: Column): string {
  return cellText(cell, { digits: digits && 17 });
}

/** Numbers come before text. NaN and missing cells come last, in either direction. */
export function compareCells(a: Cell, b: Cell, descending = false): number {
  const rank = (cell: Cell) => (cell == null ? 3 : Number.isNaN(cell) ? 2 : +!isNumeric(cell));
  if (rank(a) !== rank(b)) return rank(a) - rank(b);
  const order = isNumeric(a) && isNumeric(b) ? +(a > b) - +(a < b) : byName(String(a), String(b));
  return descending ? -order : order;
}

/** The settings whose values differ. Rows with no settings at all do not count. */
export function differingSettings(columns: readonly Column[], rows: readonly Row[]): Column[] {
  const settings = columns.filter(isSetting);
  const [first, ...others] = rows.filter((row) =>
    settings.some(({ index }) => row.cells[index] != null),
  );
  return settings.filter(({ index }) =>
    others.some((row) => !Object.is(row.cells[index], first?.cells[index])),
  );
}

/** Sorts first the settings that a sweep varies, and last those that only one odd row changes. */
export function byVariation(settings: readonly Column[], rows: readonly Row[]): Column[] {
  const commonest = ({ index }: Column) => {
    const counts = new Map<Cell | undefined, number>();
    let most = 0;
    for (const { cells } of rows) {
      const count = (counts.get(cells[index]) ?? 0) + 1;
      counts.set(cells[index], count);
      most = Math.max(most, count);
    }
    // Runs of several tools differ mostly in which settings they have at all.
    if (counts.size - +counts.has(null) < 2) return rows.length + 1;
    // A text that every row has its own of is a path or an id, which says little.
    return most === 1 && !isNumeric(rows[0]?.cells[index] ?? null) ? rows.length : most;
  };
  const counted = settings.map((column) => ({ column, most: commonest(column) }));
  return counted.sort((a, b) => a.most - b.most).map(({ column }) => column);
}

/**
 * Puts an apostrophe wherever a spreadsheet could see the start of a formula. A spreadsheet that
 * splits at semicolons or tabs ignores our quotes, since they do not open any of its fields. So it
 * starts a cell after each such character or line break, and may drop the quotes that follow.
 */
export function spreadsheetText(text: string): string {
  const lead = /^([\t\r]|[\s\u0085]*[=+\-@])/.test(text) ? "'" : "";
  return lead + text.replace(/[;\t\r\n](?=(?:[^\S\t\r\n]|["\u0085])*[=+\-@])/g, "$&'");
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
