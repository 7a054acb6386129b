/** What the columns of labels give: colours, a name for each point, and search results. */
import { extentOf } from "../ui/axis/scale";
import { formatValue } from "../ui/format";
import { byName, matcher } from "../ui/names";

export type Column = readonly [name: string, cells: readonly string[]];

export interface Coloring {
  /** As `0xrrggbb`. */
  palette: readonly number[];
  /** For each point, an index into the palette. */
  indexes: Uint32Array;
  /** The largest classes, each with the index of its colour. */
  classes: { text: string; index: number; count: number }[];
  classCount: number;
  /** For a scale of numbers, its two ends. */
  ends?: [string, string];
}

const PALETTE = [
  0x2f7df6, 0xf4741d, 0x10b981, 0xe5383b, 0x9b5cf6, 0x9a6a3a, 0xec6ab9, 0x7d8693, 0xb5bd14,
  0x06c3e0,
];
/** Viridis without its darkest end, which a dark page would hide. */
export const RAMP = [0x4a3a90, 0x33638d, 0x238a8d, 0x29af7f, 0x73d055, 0xe8d51c];
const [RAMP_STEPS, NO_NUMBER] = [64, 0x9aa1ab];
/** A column of numbers with more different values than this is a scale. */
const MAX_NUMBERED_CLASSES = 20;
const MAX_LISTED_CLASSES = 60;

export function css(color: number): string {
  return `#${color.toString(16).padStart(6, "0")}`;
}

function fromChannels(channel: (index: number) => number): number {
  return [0, 1, 2].reduce((color, index) => (color << 8) | Math.round(channel(index)), 0);
}

/** Past the end of the palette, hues are a golden angle apart. */
function classColor(index: number): number {
  const [hue, lightness] = [index * 137.508, [0.68, 0.38, 0.54][index % 3] ?? 0.5];
  const channel = (at: number) => {
    const phase = (((8 * at) % 12) + hue / 30) % 12;
    return 255 * (lightness - 0.24 * Math.max(-1, Math.min(phase - 3, 9 - phase, 1)));
  };
  return PALETTE[index] ?? fromChannels(channel);
}

function rampColor(share: number): number {
  const position = share * (RAMP.length - 1);
  const [from = 0, to = from] = RAMP.slice(Math.floor(position));
  const channel = (color: number, at: number) => (color >> (16 - 8 * at)) & 255;
  return fromChannels(
    (at) => channel(from, at) + (position % 1) * (channel(to, at) - channel(from, at)),
  );
}

function scale(numbers: number[]): Coloring {
  const [min, max] = extentOf(numbers.filter(Number.isFinite));
  const step = (number: number) => Math.round(((number - min) / (max - min || 1)) * RAMP_STEPS);
  const ramp = Array.from({ length: RAMP_STEPS + 1 }, (_, at) => rampColor(at / RAMP_STEPS));
  return {
    palette: [...ramp, NO_NUMBER],
    indexes: Uint32Array.from(numbers, (number) =>
      Number.isFinite(number) ? step(number) : ramp.length,
    ),
    classes: [],
    classCount: 0,
    ends: [formatValue(min, 3), formatValue(max, 3)],
  };
}

export function coloringOf(cells: readonly string[] | undefined, count: number): Coloring {
  if (!cells)
    return { palette: PALETTE, indexes: new Uint32Array(count), classes: [], classCount: 0 };
  const counts = new Map<string, number>();
  for (const cell of cells) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  const isNumber = (cell: string) => !Number.isNaN(+cell) || /^-?(nan|inf)/i.test(cell);
  if (counts.size > MAX_NUMBERED_CLASSES && [...counts.keys()].every(isNumber))
    return scale(cells.map(Number.parseFloat));
  // In order of name, a class keeps its colour from step to step.
  const largest = [...counts].sort((a, b) => b[1] - a[1]);
  const listed = largest.splice(0, MAX_LISTED_CLASSES).sort(([a], [b]) => byName(a, b));
  const indexOf = new Map([...listed, ...largest].map(([text], index) => [text, index]));
  return {
    palette: Array.from(indexOf.values(), classColor),
    indexes: Uint32Array.from(cells, (cell) => indexOf.get(cell) ?? 0),
    classes: listed.map(([text, count], index) => ({ text, index, count })),
    classCount: counts.size,
  };
}

/** The first column that has classes, and the one that names the points best. */
export function usualColumns(columns: readonly Column[]): { color?: Column; name?: Column } {
  const sized = columns.map((column) => ({ column, size: new Set(column[1]).size }));
  const color = sized.find(
    ({ column, size }) => size > 1 && size <= Math.min(100, column[1].length / 2),
  );
  const texts = sized.filter(({ column }) => Number.isNaN(Number(column[1][0])));
  const name = texts.toSorted((a, b) => b.size - a.size)[0] ?? color ?? sized[0];
  return { color: color?.column, name: name?.column };
}

/** The points with a label that matches, with those that equal the pattern first. */
export function find(columns: readonly Column[], pattern: string): number[] {
  const [matches, equal, others] = [matcher(pattern), [] as number[], [] as number[]];
  for (let point = 0; point < (columns[0]?.[1].length ?? 0); point++) {
    if (columns.some(([, cells]) => cells[point] === pattern)) equal.push(point);
    else if (columns.some(([, cells]) => matches(cells[point] ?? ""))) others.push(point);
  }
  return equal.concat(others);
}
