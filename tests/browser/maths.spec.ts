/** The client's pure functions, on seeded random input. These need no browser. */

import { expect, test } from "@playwright/test";
import { rowsOf } from "../../web/client/cards/rows";
import { packNames, unpackNames } from "../../web/client/runs/nameSet";
import { toCsv } from "../../web/client/table/cells";
import { fit, positioner } from "../../web/client/ui/axis/scale";
import { ticksFor } from "../../web/client/ui/axis/ticks";

function seeded(state: number): () => number {
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

test("any range holds its data, and gets distinct labels", () => {
  const random = seeded(1);
  const failures = [];
  for (let trial = 0; trial < 3000; trial++) {
    const log = trial % 3 === 0;
    const size = trial % 2 ? 600 * random() - 300 : 24 * random() - 8;
    const min = (log || random() < 0.5 ? 1 : -1) * 10 ** size;
    const max = Math.min(min + Math.abs(min) * 10 ** (24 * random() - 14), Number.MAX_VALUE);
    const scale = fit([min, max], log, 0.06, [null, null]);
    const labels = ticksFor(scale, 5 + 10 * random()).map(({ label }) => label);
    const inside = positioner(scale)(min) >= 0 && positioner(scale)(max) <= 1;
    if (!inside || labels.length < 2 || new Set(labels).size < labels.length)
      failures.push({ min, max, log, labels });
  }
  expect(failures.slice(0, 3)).toEqual([]);
});

test("any span of time gets distinct labels", () => {
  const random = seeded(2);
  for (let trial = 0; trial < 300; trial++) {
    const [unit, start] = trial % 2 ? (["date", 1.7e9] as const) : (["duration", 0] as const);
    const min = start + 1e6 * random();
    const ticks = ticksFor({ min, max: min + 10 ** (10 * random() - 1), log: false }, 6, unit);
    expect(new Set(ticks.map(({ label }) => label)).size).toBe(Math.max(ticks.length, 2));
  }
});

test("a packed set of names holds just its members", () => {
  const random = seeded(3);
  for (const share of [0, 0.01, 0.1, 0.5, 1]) {
    const names = Array.from({ length: 2000 }, (_, run) => `run ${run}`);
    const members = names.filter(() => random() < share);
    const packed = packNames(
      members,
      names.filter((name) => !members.includes(name)),
    );
    expect(names.filter(unpackNames(packed))).toEqual(members);
    expect(packed.length).toBeLessThan(5 + 3 * members.length);
  }
});

test("short sections share a row, and every card is placed once", () => {
  const sections = [1, 2, 1, 4, 1, 1].map((length, key) => ({
    key: `${key}`,
    title: "",
    cards: Array.from({ length }, (_, card) => `${key}.${card}`),
  }));
  const placed = (closed: string[]) =>
    rowsOf(sections, closed, 3).map((row) => row.map((part) => `${part.column}:${part.cards}`));
  expect(placed([])).toEqual([
    ["0:0.0", "1:1.0,1.1"],
    ["0:2.0"],
    ["0:3.0,3.1,3.2"],
    ["0:3.3"],
    ["0:4.0", "1:5.0"],
  ]);
  expect(placed(["1", "3"])).toEqual(placed([]).toSpliced(3, 1));
});

test("CSV escapes names that look like formulas", () => {
  const columns = [0, 1, 2].map((index) => ({
    key: "",
    title: `@${index}`,
    shortTitle: "",
    index,
  }));
  const csv = toCsv(columns, [{ name: "", cells: [" =1+1", 'a,"b"', -1] }]);
  expect(csv).toBe(`'@0,'@1,'@2\n' =1+1,"a,""b""",-1\n`);
});
