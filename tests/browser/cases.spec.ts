/** The page's side of the cases in `tests/cases`, which the Rust tests check too. */
import { expect, test } from "@playwright/test";
import { dashOf } from "../../web/client/curves/data/dashes";
import { spreadsheetText } from "../../web/client/table/cells";
import { ticksFor } from "../../web/client/ui/axis/ticks";
import { formatStep, formatValue } from "../../web/client/ui/format";
import { byName, count } from "../../web/client/ui/names";
import dashes from "../cases/dashes.json" with { type: "json" };
import integers from "../cases/integers.json" with { type: "json" };
import names from "../cases/names.json" with { type: "json" };
import numbers from "../cases/numbers.json" with { type: "json" };
import spreadsheet from "../cases/spreadsheet.json" with { type: "json" };
import ticks from "../cases/ticks.json" with { type: "json" };

test("ticks", () => {
  for (const { min, max, log = false, count, whole, expected } of ticks) {
    const found = ticksFor({ min, max, log }, count, whole ? "whole" : "number");
    expect.soft(found.map(({ label }) => label)).toEqual(expected);
  }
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

test("dash patterns", () => {
  for (const { tags, expected, ...trace } of dashes)
    expect.soft(dashOf(trace, tags).join(" ")).toBe(expected);
});
