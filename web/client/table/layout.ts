/** The widths of the table's columns, and which results stay in view while it scrolls sideways. */
import { columnsOf } from "../ui/labels";
import { type Cell, type Column, cellText, isNumeric, type Row } from "./cells";

const CHAR_WIDTH = 7.2;
const [PADDING, NAME_PADDING] = [22, 64];
const [MAX_CHARS, MAX_NAME_CHARS, MIN_NAME_CHARS, MAX_TAG_CHARS] = [30, 44, 14, 16];
const MAX_MEASURED = 1000;
/** The width that is kept for the columns that scroll. */
const MIN_SCROLLING = 120;
/** A tag keeps all its three columns in view only if that leaves this share for the settings. */
const SETTINGS_SHARE = 0.4;

export interface Measured {
  column: Column;
  /** How many characters fit. */
  chars: number;
  /** Whether any cell has more characters than fit. */
  isCut: boolean;
  numeric: boolean;
}

export interface Placed extends Measured {
  width: number;
  /** The distance from the right edge, if the column stays in view. */
  right?: number;
}

export interface Layout {
  columns: Placed[];
  /** Whether a tag's three columns stay together, under one title. */
  grouped: boolean;
}

/** Uses the longest text of all rows, so that scrolling does not change the width. */
export function measure(column: Column, rows: readonly Row[]): Measured {
  const { index, statistic, digits, title, shortTitle } = column;
  const cells = [...new Set(rows.map((row) => row.cells[index]))];
  // Writing a number is slow, and among very many some are as long as the longest.
  const isSkipped = (cell: Cell, at: number) => at >= MAX_MEASURED && typeof cell === "number";
  const longest = cells
    .filter((cell, at) => !isSkipped(cell, at))
    .reduce<number>((max, cell) => Math.max(max, columnsOf(cellText(cell, { digits }))), 0);
  const numeric = statistic !== undefined || cells.some(isNumeric);
  const heading = statistic ? Math.max(7, title.length / 3) : shortTitle.length;
  const chars = Math.min(Math.max(longest, heading + 2), index === 0 ? MAX_NAME_CHARS : MAX_CHARS);
  return { column, chars, isCut: longest > chars, numeric };
}

function sized(measured: Measured, chars = measured.chars): Placed {
  const padding = measured.column.index === 0 ? NAME_PADDING : PADDING;
  const isCut = measured.isCut || chars < measured.chars;
  return { ...measured, chars, isCut, width: Math.ceil(chars * CHAR_WIDTH + padding) };
}

export function widthOf(columns: readonly Placed[]): number {
  return columns.reduce((sum, { width }) => sum + width, 0);
}

/**
 * If the table is wider than `available`, the names stay at the left and the results at the right.
 * If the results do not all fit, `statistic` of as many tags as fit stays.
 */
export function layOut(all: readonly Measured[], available: number, statistic: string): Layout {
  const natural = all.map((measured) => sized(measured));
  const [first, ...others] = natural;
  if (!first || available === 0 || widthOf(natural) <= available)
    return { columns: natural, grouped: true };

  const nameChars = Math.floor((0.33 * available - NAME_PADDING) / CHAR_WIDTH);
  const name = sized(first, Math.min(first.chars, Math.max(MIN_NAME_CHARS, nameChars)));
  let room = available - name.width - MIN_SCROLLING;
  const results = widthOf(others.filter(({ column }) => column.statistic));
  const settings = Math.min(widthOf(others) - results, SETTINGS_SHARE * available);
  const grouped = results <= available - name.width - Math.max(settings, MIN_SCROLLING);
  const columns = others.map((placed) => {
    const { column, chars } = placed;
    if (grouped || !column.statistic) return placed;
    return sized(placed, Math.max(chars, Math.min(column.title.length, MAX_TAG_CHARS)));
  });
  const pinned = columns.filter(({ column, width }) => {
    if (!column.statistic || (!grouped && column.statistic !== statistic)) return false;
    const isFirst = room === available - name.width - MIN_SCROLLING;
    room -= width;
    return room >= (isFirst ? -MIN_SCROLLING / 2 : 0);
  });
  for (const [place, placed] of pinned.entries()) placed.right = widthOf(pinned.slice(place + 1));
  return { columns: [name, ...columns], grouped };
}
