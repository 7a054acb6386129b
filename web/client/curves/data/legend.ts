/** Chooses the entries of a chart's legend, and how many of them fit in a row. */
import { fitLabels, textWidth } from "../../ui/fitLabels";
import { isCurve, type Line } from "./lines";

export const LEGEND_FONT = "11px";
/** An entry's key and the space after its label, and the button for the entries left out. */
const [KEY_WIDTH, MORE_WIDTH] = [32, 70];
/** Labels are cut to make room for more entries, but not to less than this. */
const MIN_LABEL_WIDTH = 88;

/** Stands for the lines of a source, or of a variant, or for one line if it names both. */
export interface Entry {
  name: string;
  source?: string;
  variant?: string;
  color?: string;
  dash: number[];
}

export interface LegendRow {
  entries: Entry[];
  /** The labels of the first entries. The other entries do not fit. */
  labels: string[];
}

export function covers({ source, variant }: Entry, line: Line): boolean {
  return (source ?? line.source) === line.source && (variant ?? line.variant) === line.variant;
}

export function nameOf({ source, variant }: Line): string {
  return variant ? `${source} ${variant}` : source;
}

/**
 * One row with an entry for each line, if that is easy to read. Otherwise a row for the colours of
 * the sources, and a row for the dashes of the variants.
 */
export function legendRows(lines: readonly Line[], width: number): LegendRow[] {
  const curves = lines.filter(isCurve);
  const colors = new Map(curves.map(({ source, color }) => [source, color]));
  const dashes = new Map(curves.map(({ variant, dash }) => [variant, dash]));
  dashes.delete("");
  const sources = [...colors].map(([name, color]) => ({ name, source: name, color, dash: [] }));
  if (dashes.size === 0) return sources.length > 0 ? [rowOf(sources, width)] : [];

  const entries = curves.map((line) => {
    const { source, variant, color, dash } = line;
    return { name: nameOf(line), source, variant, color, dash };
  });
  const row = rowOf(entries, width);
  if (entries.every(({ name }, index) => name === row.labels[index])) return [row];
  // The run list names a single source, and the variants are what tells its lines apart.
  if (colors.size === 1) {
    return [
      rowOf(
        entries.map((entry) => ({ ...entry, name: entry.variant || entry.name })),
        width,
      ),
    ];
  }
  const variants = [...dashes].map(([name, dash]) => ({ name, variant: name, dash }));
  return [rowOf(sources, width), rowOf(variants, width)];
}

function rowOf(entries: Entry[], width: number): LegendRow {
  const names = entries.map(({ name }) => name);
  const widths = names.slice(0, width / KEY_WIDTH).map((name) => textWidth(name, LEGEND_FONT));
  const limitFor = (count: number) => {
    const taken = count * KEY_WIDTH + (count < names.length ? MORE_WIDTH : 0);
    return sharedLimit(widths.slice(0, count), width - taken);
  };
  let count = widths.length;
  while (count > 1 && limitFor(count) < MIN_LABEL_WIDTH) count--;
  const labels = fitLabels(names.slice(0, count), names, limitFor(count), LEGEND_FONT);
  return { entries, labels };
}

/** The largest limit at which `widths`, each cut to it, add up to at most `total`. */
function sharedLimit(widths: number[], total: number): number {
  let left = total;
  for (const [index, width] of widths.toSorted((a, b) => a - b).entries()) {
    const share = left / (widths.length - index);
    if (width > share) return share;
    left -= width;
  }
  return Infinity;
}
