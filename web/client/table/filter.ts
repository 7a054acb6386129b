/** The table's filter, such as `adam lr<0.01 bf16=true`. */
import { byName, matcher, namesOf } from "../ui/names";
import { readNumber } from "../ui/readNumber";
import { type Cell, type Column, cellText, compareCells, isNumeric, type Row } from "./cells";
import { columnsCalled, nearestColumns } from "./columnNames";
import { withoutNoise } from "./digits";

type Test = (row: Row) => boolean;

export interface Filter {
  passes: Test;
  /** Why each term that is left out cannot be applied. */
  problems: string[];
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

/** PyTorch logs booleans as 0 and 1. */
const NUMBER_WORDS = new Map([
  ["true", 1],
  ["false", 0],
  ["nan", Number.NaN],
  ...["inf", "infinity", "∞"].flatMap((word): [string, number][] => [
    [word, Infinity],
    [`-${word}`, -Infinity],
  ]),
]);

const MAX_CANDIDATES = 8;

/** A row passes if it matches every term. A term is a comparison, or a pattern for any cell. */
export function rowFilter(query: string, columns: readonly Column[], rows: readonly Row[]): Filter {
  const results = termsOf(query, rows).map((term) => testOf(term, columns, rows));
  const tests = results.filter((result) => typeof result !== "string");
  return {
    passes: (row) => tests.every((test) => test(row)),
    problems: [...new Set(results.filter((result) => typeof result === "string"))],
  };
}

/** Spaces part terms, except in `n<1 000`, which is refused. So do the commas in `a=1,b=2`, unless it is a row's name. */
function termsOf(query: string, rows: readonly Row[]): string[] {
  const joined = query.replace(/\s*([!<>=]?=|[<>])\s*/g, "$1");
  const terms = joined.match(/\S*[=<>][-+−]?\d{1,3}(?:\s\d{3}(?:[.,]\d+)?)+(?!\S)|\S+/g) ?? [];
  return terms.flatMap((term) =>
    !/[=<>].*,/.test(term) || rows.some((row) => namesOf(row).includes(term))
      ? [term]
      : term.replace(/,$/, "").split(/,(?=[^,=<>]+[=<>])/),
  );
}

/** A string says why there is no test. */
function testOf(term: string, columns: readonly Column[], rows: readonly Row[]): Test | string {
  const matches = matcher(term);
  const asPattern: Test = (row) =>
    namesOf(row).some(matches) ||
    columns.some((column) => matches(cellText(row.cells[column.index], column)));
  const [, name = "", operator = "", text = ""] = /^(.+?)([!<>=]?=|[<>])(.*)$/.exec(term) ?? [];
  if (!operator) return asPattern;
  if (rows.some((row) => namesOf(row).includes(term)) && /[=<>]/.test(text))
    return (row) => namesOf(row).includes(term);

  if (/\s/.test(text))
    return `“${text}” could be one number or two terms. Type ${text.replace(/\s/g, "")}, or change the order.`;

  const found = columnsCalled(name, columns);
  const [column] = found;
  if (found.length > 1) return `“${name}” could be ${listed(found)}.`;
  if (column && text === "") return () => true;
  if (column?.key === "run")
    return byEitherName(comparison(column, operator, text, rows), operator);
  if (column) return comparison(column, operator, text, rows);

  const names = rows.flatMap(namesOf);
  const isInNames = names.some((own) => own.toLowerCase().includes(`${name.toLowerCase()}=`));
  if (isInNames && operator.endsWith("=") && !/[<>]/.test(operator)) {
    const part = `${name}=${text}`.toLowerCase();
    const hasPart = (name: string) => name.toLowerCase().split(/[,/]/).includes(part);
    // `seed=1` does not mean `seed=10`, unless it is only half typed.
    const matchesName = names.some(hasPart) ? hasPart : matcher(`${name}=${text}`);
    return (row) => namesOf(row).some(matchesName) !== (operator === "!=");
  }
  if (rows.some(asPattern)) return asPattern;
  return `No column is called “${name}”. Did you mean ${listed(nearestColumns(name, columns))}?`;
}

/** One name must pass, but for `!=` both must. The name is a row's first cell. */
function byEitherName(test: Test | string, operator: string): Test | string {
  if (typeof test === "string") return test;
  const passes = (name: string) => test({ name, cells: [name] });
  return (row) => (operator === "!=" ? namesOf(row).every(passes) : namesOf(row).some(passes));
}

function listed(columns: readonly Column[]): string {
  const titles = columns.slice(0, MAX_CANDIDATES).map(({ title }) => title);
  const others = columns.length - titles.length;
  const last = others > 0 ? `${others} more` : titles.pop();
  return titles.length > 0 ? `${titles.join(", ")} or ${last}` : (last ?? "");
}

function numberIn(text: string): number | bigint | undefined {
  const word = text.toLowerCase().replace("−", "-");
  return /^-?\d{16,}$/.test(word)
    ? BigInt(word)
    : (NUMBER_WORDS.get(word) ?? readNumber(text).value);
}

/** Python's `None` is JSON's `null`. */
function folded(text: string): string {
  return text.toLowerCase().replace(/^none$/, "null");
}

function comparison(column: Column, operator: string, text: string, rows: readonly Row[]) {
  const cellOf = (row: Row) => row.cells[column.index];
  const [wanted, word] = [numberIn(text), folded(text)];
  const isOrdering = /[<>]/.test(operator);
  if (wanted === undefined) {
    const cells = rows.map(cellOf).filter((cell) => cell != null);
    const isWord = (cell: Cell) => typeof cell === "string" && folded(cell) === word;
    const needsNumber = isOrdering || /^[-+−]?[.,]?\d/.test(text) || cells.every(isNumeric);
    if (needsNumber && cells.some(isNumeric) && !cells.some(isWord))
      return readNumber(text).error ?? "";
  }

  /** NaN if the cell and the text cannot be compared. */
  const orderOf = (cell: Cell): number => {
    if (cell == null) return Number.NaN;
    const shown = cellText(cell, column);
    const isTagList = column.isFact && ["run.tags", "run.labels"].includes(column.title);
    if (folded(shown) === word || (isTagList && folded(shown).split(", ").includes(word))) return 0;
    if (wanted === undefined) return isNumeric(cell) ? Number.NaN : byName(folded(shown), word);
    // YAML reads `1e-3` as text. The `8b` of a model's name is not a number.
    const own = isNumeric(cell) ? cell : /\d[kmb]$/i.test(shown) ? undefined : numberIn(shown);
    if (own === undefined || Number.isNaN(own) || Number.isNaN(wanted)) return Number.NaN;
    if (typeof own !== "number" || !column.digits) return compareCells(own, wanted);
    return +shown === wanted ? 0 : compareCells(withoutNoise(own), wanted);
  };
  return (row: Row) => COMPARISONS[operator]?.(orderOf(cellOf(row))) ?? false;
}
