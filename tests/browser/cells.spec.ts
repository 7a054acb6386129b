/** The table's logic, and the reading of typed numbers. These tests need no browser. */
import { execFileSync } from "node:child_process";
import { expect, test } from "@playwright/test";
import {
  type Cell,
  type Column,
  cellText,
  compareCells,
  differingSettings,
  settingCell,
  spreadsheetText,
  toCsv,
} from "../../web/client/table/cells";
import { columnOfKey, shortNames } from "../../web/client/table/columnNames";
import { digitsToTellApart, exactText, resultText } from "../../web/client/table/digits";
import { rowFilter } from "../../web/client/table/filter";
import { readNumber } from "../../web/client/ui/readNumber";
import filterCases from "../cases/filter.json" with { type: "json" };

function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** A key that starts with `last:` is a result, and any other key is a setting. */
function tableOf(keys: string[], data: [string, ...Cell[]][]) {
  const columns = ["run", ...keys].map((key, index): Column => {
    const title = key.replace("last:", "");
    const base = { title, shortTitle: title, index };
    if (key !== title) return { ...base, key, statistic: "last", digits: 5 };
    return { ...base, key: index > 0 ? `h:${key}` : key };
  });
  return { columns, rows: data.map((cells) => ({ name: cells[0], runs: [cells[0]], cells })) };
}

test("a typed number is read rightly or refused", () => {
  const read = {
    "0,001": 0.001,
    ",5": 0.5,
    "1,5": 1.5,
    "1234,567": 1234.567,
    "2,5e-3": 0.0025,
    "1.000": 1,
    "1.000,5": 1000.5,
    "1,000.5": 1000.5,
    "1,000,000": 1e6,
    "1.000.000": 1e6,
    "1 000": 1000,
    "1\u202f000,25": 1000.25,
    "1_000": 1000,
    "1'000": 1000,
    "−1": -1,
    "1E−3": 0.001,
    " +2. ": 2,
    "20k": 2e4,
    "1,1k": 1100,
    "1.5 M": 1.5e6,
  };
  for (const [text, value] of Object.entries(read))
    expect.soft(readNumber(text), text).toEqual({ value });
  for (const text of [
    "1,000",
    "-12,345",
    "1,500k",
    "1,2,3",
    "1 0",
    "0 001",
    "1.2.3",
    "1,00.5",
    "0x10",
    "1e999",
    "1e3k",
    "k",
    "-",
    ".",
    "e3",
    "10²",
    "5%",
    "",
  ])
    expect.soft(readNumber(text).error, text).toBeTruthy();
});

test("a number that any locale formats is never misread", () => {
  const random = seeded(1);
  for (const locale of ["en", "de", "fr", "de-CH", "sv"]) {
    const format = new Intl.NumberFormat(locale, { maximumFractionDigits: 6 });
    for (let round = 0; round < 500; round++) {
      const value = +((random() - 0.5) * 10 ** (random() * 9)).toFixed(round % 5) || 1;
      const text = format.format(value);
      if (/^.?[1-9]\d{0,2},\d{3}$/.test(text) && !/^\d{4}/.test(text))
        expect(readNumber(text).error).toContain("two readings");
      else if (locale !== "de" || !/^-?\d+\.\d{3}$/.test(text))
        expect(readNumber(text).value, text).toBe(value);
    }
  }
});

test("settings are exact, and large integers sort as numbers", () => {
  const texts = [1234567891, 0.00030000001, 1e-5, 1.2345678e-7, 0.1 + 0.2].map(exactText);
  expect(texts).toEqual([
    "1234567891",
    "0.00030000001",
    "1e-5",
    "1.2345678e-7",
    "0.30000000000000004",
  ]);
  const sorted = [
    "-18446744073709551615",
    5,
    "9007199254740992",
    "9007199254740993",
    1e17,
    "Infinity",
    "007",
  ];
  const cells = sorted.map(settingCell);
  expect(cells.toReversed().sort(compareCells)).toEqual(cells);
  expect(cellText(cells[3], {})).toBe("9007199254740993");
  const { columns, rows } = tableOf(["seed"], [["a", cells[0]]]);
  expect(toCsv(columns, rows)).toBe("run,seed\na,-18446744073709551615\n");
});

test("results get the digits that tell them apart, and no noise", () => {
  const shown = (values: number[]) =>
    values.map((value) => resultText(value, digitsToTellApart(values)));
  const logged = (...values: number[]) => shown(values.map(Math.fround));
  expect(logged(0.123456, 0.7, 0.7, Number.NaN)).toEqual(["0.12346", "0.7", "0.7", "NaN"]);
  expect(logged(0.912341, 0.912344, 0.1)).toEqual(["0.912341", "0.912344", "0.1"]);
  expect(logged(0.10000001, 0.1, 0.7, 3e-7)).toEqual(["0.10000001", "0.1", "0.7", "3e-7"]);
  expect(shown([0.1, Math.fround(0.1), 1 / 3])).toEqual(["0.1", "0.1", "0.33333"]);
  const random = seeded(2);
  for (let round = 0; round < 300; round++) {
    const [centre, spread] = [
      (random() - 0.3) * 10 ** (random() * 30 - 15),
      10 ** (-random() * 15),
    ];
    const exact = Array.from({ length: 8 }, () => centre * (1 + spread * random()));
    const values = round % 2 ? exact : exact.map(Math.fround);
    const texts = shown(values);
    expect(new Set(texts).size, texts.join()).toBe(new Set(values).size);
    for (const [index, text] of texts.entries())
      expect(+text / (values[index] ?? 0)).toBeCloseTo(1, 3);
  }
});

test("a row with no settings makes no column differ", () => {
  const { columns, rows } = tableOf(
    ["same", "nan", "lr", "momentum"],
    [
      ["none", null, null, null, null],
      ["a", 1, Number.NaN, 0.1, 0.9],
      ["b", 1, Number.NaN, 0.2, null],
    ],
  );
  expect(differingSettings(columns, rows).map(({ title }) => title)).toEqual(["lr", "momentum"]);
});

const sweep = tableOf(
  filterCases.columns,
  filterCases.rows.map(([name, ...cells]) => [String(name), ...cells.map(settingCell)]),
);

test("the filter keeps the rows that the server keeps, and says why it ignores a term", () => {
  for (const { filter, expected, problem } of filterCases.cases) {
    const { passes, problems } = rowFilter(filter, sweep.columns, sweep.rows);
    const found = sweep.rows.flatMap((row, index) => (passes(row) ? index : [])).join("");
    expect.soft(found + "!".repeat(problems.length), filter).toBe(expected);
    if (problem) expect.soft(problems[0]).toContain(problem);
  }
});

test("a setting is found by an old key, and shown by a unique ending", () => {
  const keyOf = (key: string) => columnOfKey(key, sweep.columns)?.key;
  expect(["h:optim/lr", "h:lr", "h:name", "h:val/acc"].map(keyOf)).toEqual([
    "h:optim.lr",
    "h:optim.lr",
    undefined,
    undefined,
  ]);
  expect(
    shortNames([
      "args.learning_rate",
      "args.seed",
      "args.use_cache_x",
      "model_config.use_cache_x",
      "optimizer.adam.betas.0",
    ]),
  ).toEqual([
    "learning_rate",
    "args.seed",
    "args.use_cache_x",
    "model_config.use_cache_x",
    "adam.betas.0",
  ]);
});

test("no cell of a CSV is a formula, whichever delimiter a spreadsheet splits at", () => {
  const random = seeded(3);
  const text = (alphabet: string) =>
    Array.from(
      { length: 1 + random() * 6 },
      () => alphabet[Math.floor(random() * alphabet.length)],
    ).join("");
  const files = Array.from({ length: 3000 }, () => {
    const cell = () => text(';;\t\r\n"", ==+-@a');
    const { columns, rows } = tableOf(
      [cell()],
      [
        [cell(), cell()],
        [cell(), cell()],
      ],
    );
    return toCsv(columns, rows);
  });
  const script = `import csv, io, json, sys
print(json.dumps([[text, cell] for text in json.load(sys.stdin) for delimiter in ",;\\t" for skip in (False, True)
    for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=skip)
    for cell in row if cell.lstrip().startswith(tuple("=+-@"))]))`;
  const formulas = execFileSync("python3", ["-c", script], { input: JSON.stringify(files) });
  expect(JSON.parse(String(formulas))).toEqual([]);
  for (let round = 0; round < 300; round++) {
    const harmless = `a${text(';\t\n", a')}a${text("=+-@, a")}`;
    expect(spreadsheetText(harmless)).toBe(harmless);
  }
});
