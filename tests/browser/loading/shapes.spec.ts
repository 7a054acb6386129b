/** The run-time check of answers, against types in the form that ts-rs writes. */
import { expect, test } from "@playwright/test";
import { parseShapes } from "../../../web/client/api/parseShapes";
import { hasShape } from "../../../web/client/api/shape";

const routes = (answer: string) =>
  `export interface Routes {\n  "a/b": { request: NoParameters; answer: ${answer} };\n}\n`;

const TYPES = `
/** A doc comment with "quotes", a { and a \`tick\`. */
export type Tree = { type: "leaf" | \`tag:\${string}\`, size?: number, children: Array<Tree>, };
export type Pair = [string, boolean | null];`;

const leaf = { type: "leaf", children: [] };

const CASES: [type: string, accepted: unknown[], rejected: unknown[]][] = [
  ["number", [1, null, "NaN"], ["1", undefined, [], {}]],
  ["Pair | null", [["a", true], ["a", null], null], [["a"], [1, true], {}, "a"]],
  ["{ [key in string]: Array<string> }", [{}, { a: ["b"] }], [{ a: [1] }, [], null]],
  [
    "Tree",
    [leaf, { type: "newer", size: 1, extra: 1, children: [leaf] }],
    [{}, [], null, { ...leaf, size: "1" }, { ...leaf, children: [{ ...leaf, type: 1 }] }],
  ],
];

test("a value passes only if it has the structure of its type", () => {
  for (const [type, accepted, rejected] of CASES) {
    const { answers, types } = parseShapes(routes(type) + TYPES);
    const passes = (value: unknown) => hasShape(value, answers["a/b"] ?? "", types);
    expect([...accepted, ...rejected].filter(passes), type).toEqual(accepted);
  }
});

test("a type that cannot be checked fails the build", () => {
  expect(() => parseShapes(routes("Missing"))).toThrow('no "type Missing =" is declared');
  expect(() => parseShapes(routes("Pair & Tree") + TYPES)).toThrow("expected }");
});
