/** A column as an axis of the parallel-coordinates or scatter plot. */
import { extentOf, fit, positioner } from "../ui/axis/scale";
import { ticksFor } from "../ui/axis/ticks";
import { type Cell, type Column, cellText, compareCells, isNumeric, type Row } from "./cells";

export interface Axis {
  column: Column;
  log: boolean;
  /** From 0 to 1, or NaN if the row has no value that the axis can show. */
  position(row: Row): number;
  ticks: { position: number; label: string; isText?: boolean }[];
}

/** A hyperparameter with at most this many values gets a tick at each value. */
const MAX_CATEGORIES = 6;
const MAX_LABELS = 10;

export function axisFor(column: Column, rows: readonly Row[]): Axis {
  const cellOf = (row: Row) => row.cells[column.index];
  const values = [...new Set(rows.map(cellOf))].filter((cell) => cell != null);
  const numbers = values.filter((cell) => typeof cell === "number");
  const hasScale =
    column.statistic || (values.length > MAX_CATEGORIES && values.every(Number.isFinite));
  if (!hasScale) {
    const places = new Map<Cell, number>(
      values.sort(compareCells).map((cell, index) => [cell, (index + 0.5) / values.length]),
    );
    const stride = Math.ceil(values.length / MAX_LABELS);
    const ticks = [...places]
      .filter((_, index) => index % stride === 0)
      .map(([cell, position]) => ({
        position,
        label: cellText(cell, column),
        isText: !isNumeric(cell),
      }));
    return {
      column,
      log: false,
      ticks,
      position: (row) => places.get(cellOf(row)) ?? Number.NaN,
    };
  }
  const extent = extentOf(numbers.filter(Number.isFinite));
  const log = extent[0] > 0 && extent[1] / extent[0] >= 100;
  const scale = fit(extent, log, 0.05, [null, null]);
  const place = positioner(scale);
  const position = (row: Row) => {
    const cell = cellOf(row);
    return typeof cell === "number" && Number.isFinite(cell) ? place(cell) : Number.NaN;
  };
  const unit = !column.statistic && numbers.every(Number.isInteger) ? "whole" : "number";
  const ticks = ticksFor(scale, 6, unit).map(({ value, label }) => ({
    position: place(value),
    label,
  }));
  return { column, log, ticks, position };
}
