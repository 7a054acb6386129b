/** The page's side of the cases in `tests/cases`, which the Rust tests check too. */
import { expect, test } from "@playwright/test";
import { arranged, PINNED } from "../../web/client/cards/arrange";
import { mergeSections, scalarSections } from "../../web/client/cards/sections";
import { dashOf } from "../../web/client/curves/data/dashes";
import { spellingOf } from "../../web/client/curves/data/spelling";
import { tickTest } from "../../web/client/runs/ticks";
import { parseList, printList } from "../../web/client/state/lists";
import { spreadsheetText } from "../../web/client/table/cells";
import { ticksFor } from "../../web/client/ui/axis/ticks";
import { formatStep, formatValue } from "../../web/client/ui/format";
import { columnsOf, shorten } from "../../web/client/ui/labels";
import { byName, count } from "../../web/client/ui/names";
import dashes from "../cases/dashes.json" with { type: "json" };
import integers from "../cases/integers.json" with { type: "json" };
import labels from "../cases/labels.json" with { type: "json" };
import lists from "../cases/lists.json" with { type: "json" };
import names from "../cases/names.json" with { type: "json" };
import numbers from "../cases/numbers.json" with { type: "json" };
import sections from "../cases/sections.json" with { type: "json" };
import spellings from "../cases/spellings.json" with { type: "json" };
import spreadsheet from "../cases/spreadsheet.json" with { type: "json" };
import tickedRuns from "../cases/ticked-runs.json" with { type: "json" };
import ticks from "../cases/ticks.json" with { type: "json" };

test("ticks", () => {
  for (const { min, max, log = false, count, whole, expected } of ticks) {
    const found = ticksFor({ min, max, log }, count, whole ? "whole" : "number");
    expect.soft(found.map(({ label }) => label)).toEqual(expected);
  }
});

test("spellings", () => {
  for (const { a, b, expected } of spellings)
    expect.soft(spellingOf(a) === spellingOf(b), `${a}, ${b}`).toBe(expected);
});

test("numbers", () => {
  for (const { value, expected } of numbers) expect.soft(formatValue(+value, 4)).toBe(expected);
});

test("integers", () => {
  for (const { value, expected, counted } of integers) {
    expect.soft(formatStep(value)).toBe(expected);
    if (counted) expect.soft(count(+value, "run")).toBe(counted);
  }
});

test("the order of names", () => {
  for (const { expected } of names)
    expect.soft(expected.toReversed().sort(byName)).toEqual(expected);
});

test("spreadsheet text", () => {
  for (const { text, expected } of spreadsheet) expect.soft(spreadsheetText(text)).toBe(expected);
});

test("labels", () => {
  for (const { names, width, expected } of labels)
    expect.soft(shorten(names, width)).toEqual(expected);
});

test("distinct names get distinct labels that fit, and keep the words that differ", () => {
  let seed = 1;
  const below = (n: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % n;
  };
  const list = <T>(length: number, make: () => T) => Array.from({ length }, make);
  const text = (letters: string[], length: number) =>
    list(length, () => letters[below(letters.length)] ?? "");
  for (let round = 0; round < 300; round++) {
    const [stem, width] = [text([..."ab_实"], below(40)), 4 + below(26)];
    const edit = () => stem.toSpliced(below(40), 0, ...text([..."ab1._验🙂🙃#"], below(4)));
    const names = list(1 + below(30), () => edit().join(""));
    const cut = shorten(names, width);
    expect(new Set(cut).size).toBe(new Set(names).size);
    expect(cut.filter((label) => columnsOf(label) > width || /\p{Cs}/u.test(label))).toEqual([]);

    const shared = list(12, () => text([..."abcdefg实验"], 3 + below(7)).join(""));
    const places = list(3, () => below(12));
    const rows = [0, 1, 2].map((row) =>
      shared.map((word, at) => (places.includes(at) ? `${at}x${100 + row}` : word)),
    );
    const lost = shorten(
      rows.map((words) => words.join("_")),
      22,
    ).filter((label, row) => places.some((at) => !label.includes(`${at}x${100 + row}`)));
    expect(lost).toEqual([]);
  }
});

test("dash patterns", () => {
  for (const { tags, expected, ...trace } of dashes)
    expect.soft(dashOf(trace, tags).join(" ")).toBe(expected);
});

test("lists", () => {
  for (const { text, expected } of lists) {
    expect.soft(parseList(text)).toEqual(expected);
    expect.soft(parseList(printList(expected))).toEqual(expected);
  }
});

test("ticked runs", () => {
  for (const { runs, text, expected } of tickedRuns)
    expect
      .soft(
        runs.filter(tickTest(text)).map(({ name }) => name),
        text,
      )
      .toEqual(expected);
});

test("sections", () => {
  for (const { screen, tags, order, pins, expected } of sections) {
    const all = mergeSections([
      { key: PINNED, title: "", cards: pins },
      ...scalarSections(screen, tags),
    ]);
    expect.soft(arranged(all, order)).toMatchObject(expected);
  }
});
