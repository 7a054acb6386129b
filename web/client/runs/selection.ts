/** The selected runs are those that match the search and the rule, and are checked. */
import { computed } from "@preact/signals";
import { idsOf, namesById, type Run, runs } from "../state/overview";
import { printList, textParam } from "../state/url";
import { matcher, namesOf } from "../ui/names";
import { packNames } from "./nameSet";
import { passesRule } from "./rule";
import { tickTest } from "./ticks";

/** Longer lists of names are packed. */
const READABLE_LENGTH = 160;

/** The search finds a starred run by this text. */
export const STAR = "★";

export const runSearch = textParam("search");
const checkedParam = textParam("runs");

/** Which runs are checked, as text that `restoreChecked` takes. */
export const checkedState = computed(() => checkedParam.value);

export function restoreChecked(state: string): void {
  checkedParam.value = state;
}

export const isChecked = computed(() => {
  // Only a change of ids or names matters, and not every new point.
  const all = checkedParam.value && namesById.value ? runs.peek() : [];
  const isTicked = tickTest(checkedParam.value);
  const unchecked = new Set(all.filter((run) => !isTicked(run)).map((run) => run.name));
  return (name: string) => !unchecked.has(name);
});

/** The runs that match the search and the rule, whether or not they are checked. */
export const listedRuns = computed(() => {
  const matches = matcher(runSearch.value);
  const isFound = (run: Run) => {
    const { group, parent, tags = [] } = run.tracked?.facts ?? {};
    const { labels = [], note, star } = run.marks?.merged ?? {};
    const marks = [...labels, note, star ? STAR : null];
    const facts = [group, parent, ...tags, ...marks].filter((fact) => typeof fact === "string");
    return [...namesOf(run), ...idsOf(run), ...facts].some(matches);
  };
  const passing = passesRule.value ? runs.value.filter(passesRule.value) : runs.value;
  return runSearch.value ? passing.filter(isFound) : passing;
});

/** The runs that the views show. */
export const selectedRuns = computed(() =>
  listedRuns.value.filter((run) => isChecked.value(run.name)),
);

/**
 * With `only`, runs that appear later start unchecked, unless listing the hidden runs is much
 * shorter.
 */
function store(checked: (name: string) => boolean, only: boolean): void {
  const on = runs.value.filter(({ name }) => checked(name));
  const off = runs.value.filter(({ name }) => !checked(name));
  const listOn = only ? on.length <= off.length + 50 : on.length + 50 < off.length;
  const members = (listOn ? on : off).map((run) => run.id);
  const others = (listOn ? off : on).flatMap(idsOf);
  const readable = printList(members);
  const list =
    readable.length > READABLE_LENGTH ? `.${packNames(members, others)}` : `:${readable}`;
  checkedParam.value = off.length === 0 ? "" : (listOn ? "only" : "hide") + list;
}

export function setChecked(names: readonly string[], on: boolean): void {
  const [changed, before] = [new Set(names), isChecked.value];
  store((name) => (changed.has(name) ? on : before(name)), checkedParam.value.startsWith("only"));
}

export function checkOnly(names: readonly string[]): void {
  const chosen = new Set(names);
  store((name) => chosen.has(name), true);
}

export function checkAll(): void {
  checkedParam.value = "";
}

/** Whether these runs and no others are checked. A run that the search hides counts too. */
export function isSolo(names: readonly string[]): boolean {
  return names.every(isChecked.value) && checkedCount.value === names.length;
}

const checkedCount = computed(() => runs.value.filter((run) => isChecked.value(run.name)).length);

/** Checks only these runs. If only these runs are checked already, checks every run. */
export function solo(names: readonly string[]): void {
  if (isSolo(names)) checkAll();
  else checkOnly(names);
}
