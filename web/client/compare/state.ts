/** Which two rows of the runs table are compared, and what `board diff` says of them. */
import { computed } from "@preact/signals";
import type { Place } from "../graph/answers";
import { isTicked } from "../runs/selection";
import { followed } from "../state/answers";
import { requestJson } from "../state/api";
import { runsByName, stampOf } from "../state/overview";
import { textParam } from "../state/url";
import type { Row } from "../table/cells";
import { allRows } from "../table/model";

export const [chosenA, chosenB] = [textParam("a"), textParam("b")];
export const chosenTag = textParam("compare-tag");

/** Values that are not finite come as text. */
interface Outcome {
  last: number | string;
  best: number | string;
}

export interface TagDiff {
  tag: string;
  a: Outcome;
  b: Outcome;
  same: boolean;
  parts_at: number | null;
}

export interface Change extends Place {
  change: "added" | "removed" | "changed";
  name: string;
  type: string;
  differences: { what: string; a: string | null; b: string | null }[];
  /** Whether it serves training or saving, and so mostly follows from the other changes. */
  housekeeping: boolean;
}

export interface Diff {
  a: string;
  b: string;
  same: boolean;
  hparams: { name: string; a?: unknown; b?: unknown }[];
  graph: { changes: Change[]; problem: string | null } | null;
  tags: TagDiff[];
  only_in_a: string[];
  only_in_b: string[];
}

/** Until the user chooses, the first two that are ticked. */
export const pair = computed<[Row, Row] | null>(() => {
  const rows = allRows.value;
  const named = (name: string) => rows.find((row) => row.name === name);
  const spare = (other?: Row) =>
    [...rows.filter((row) => row.runs.some(isTicked.value)), ...rows].find((row) => row !== other);
  const a = named(chosenA.value) ?? spare(named(chosenB.value));
  const b = named(chosenB.value) ?? spare(a);
  return a && b ? [a, b] : null;
});

export function runsOf(row: Row) {
  return row.runs.flatMap((name) => runsByName.value.get(name) ?? []);
}

/** Plain text, so that what other runs log asks for nothing. */
const question = computed(() =>
  JSON.stringify(pair.value?.map((row) => [row.name, stampOf(runsOf(row))]) ?? null),
);

export const diff = followed(() => {
  const [a, b] = pair.peek() ?? [];
  return question.value && a && b
    ? () => requestJson<Diff>("diff", { a: a.name, b: b.name })
    : null;
}, 500);
