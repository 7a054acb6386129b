/** The names that a column can be called by. Letter case does not count, and `/` is the same as `.`. */
import { type Column, isSetting } from "./cells";

/** A name of at most this length is not worth shortening. */
const SHORT_LENGTH = 12;
const MAX_SUGGESTIONS = 4;

function normal(name: string): string {
  return name.toLowerCase().replaceAll("/", ".");
}

/** `a.b.c`, `b.c` and `c`. */
function endingsOf(name: string): string[] {
  return [name, ...[...name.matchAll(/[./](?=.)/g)].map(({ index }) => name.slice(index + 1))];
}

/** For each name, the longest unique ending that is short, or else the shortest unique ending. */
export function shortNames(names: readonly string[]): string[] {
  const uses = new Map<string, number>();
  for (const ending of names.map(normal).flatMap(endingsOf))
    uses.set(ending, (uses.get(ending) ?? 0) + 1);
  return names.map((name) => {
    // The index of a list's item says nothing by itself.
    const unique = endingsOf(name).filter(
      (ending) => uses.get(normal(ending)) === 1 && !/^\d/.test(ending),
    );
    return unique.find((ending) => ending.length <= SHORT_LENGTH) ?? unique.at(-1) ?? name;
  });
}

/** One column for each name: a tag stands for its last value. */
function named(columns: readonly Column[]): Column[] {
  return columns.filter(({ statistic = "last" }) => statistic === "last");
}

/**
 * The columns that `name` could mean. A whole name wins over an ending, and a setting over a tag.
 * `lowest:loss` names another statistic of a tag.
 */
export function columnsCalled(name: string, columns: readonly Column[]): Column[] {
  const [, kind, rest = name] = /^(h|last|lowest|highest):(.+)$/s.exec(name) ?? [];
  const pool = kind ? columns.filter(({ key }) => key.startsWith(`${kind}:`)) : named(columns);
  const tests = [
    (title: string) => title === rest,
    (title: string) => normal(title) === normal(rest),
    (title: string) => normal(title).endsWith(`.${normal(rest)}`),
  ];
  for (const test of tests) {
    const found = pool.filter(({ title }) => test(title));
    if (found.length > 0) return found.some(isSetting) ? found.filter(isSetting) : found;
  }
  return [];
}

/** The column of a key in the page's address. A setting may have had another spelling then. */
export function columnOfKey(key: string, columns: readonly Column[]): Column | undefined {
  const exact = columns.find((column) => column.key === key);
  if (exact || !key.startsWith("h:")) return exact;
  const found = columnsCalled(key, columns);
  return found.length === 1 ? found[0] : undefined;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const [diagonal = 0, above = 0, left = 0] = [row[j], row[j + 1], next[j]];
      next.push(Math.min(diagonal + +(a[i] !== b[j]), above + 1, left + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** The columns whose names are nearest to a name that none has. */
export function nearestColumns(name: string, columns: readonly Column[]): Column[] {
  const wanted = normal(name);
  const distanceTo = (ending: string) => {
    const initials = ending.replace(/([a-z])[a-z]*[_.-]?/g, "$1");
    if (initials === wanted) return 0;
    const share = editDistance(wanted, ending) / Math.max(wanted.length, ending.length);
    return ending.includes(wanted) ? share / 3 : share;
  };
  const ranked = named(columns)
    .map((column) => ({
      column,
      distance: Math.min(...endingsOf(normal(column.title)).map(distanceTo)),
    }))
    .sort((a, b) => a.distance - b.distance);
  const close = ranked.filter(({ distance }) => distance <= 0.5);
  return (close.length > 0 ? close : ranked).slice(0, MAX_SUGGESTIONS).map(({ column }) => column);
}
