/** Which runs are shown: those that match the search and are ticked. */
import { computed } from "@preact/signals";
import { runs } from "../state/overview";
import { parseList, printList, textParam } from "../state/url";
import { matcher } from "../ui/names";
import { packNames, unpackNames } from "./nameSet";

/** Longer lists of names are packed. */
const READABLE_LENGTH = 160;

export const runSearch = textParam("search");
/** `hide:NAMES` or `only:NAMES`, with `hide.` or `only.` before packed names. */
const ticks = textParam("runs");

export const isTicked = computed(() => {
  const [only, packed, rest] = [
    ticks.value.startsWith("only"),
    ticks.value[4] === ".",
    ticks.value.slice(5),
  ];
  const listed = new Set(packed ? [] : parseList(rest));
  const isListed = packed ? unpackNames(rest) : (name: string) => listed.has(name);
  return (name: string) => isListed(name) === only;
});

/** The runs that match the search, ticked or not. */
export const listedRuns = computed(() => {
  const matches = matcher(runSearch.value);
  return runSearch.value ? runs.value.filter((run) => matches(run.name)) : runs.value;
});

/** The runs that the views show. */
export const selectedRuns = computed(() =>
  listedRuns.value.filter((run) => isTicked.value(run.name)),
);

/** With `only`, runs that appear later start unticked, unless naming the hidden ones is far shorter. */
function store(ticked: (name: string) => boolean, only: boolean): void {
  const names = runs.value.map((run) => run.name);
  const [on, off] = [names.filter(ticked), names.filter((name) => !ticked(name))];
  const listOn = only ? on.length <= off.length + 50 : on.length + 50 < off.length;
  const [members, others] = listOn ? [on, off] : [off, on];
  const readable = printList(members);
  const list =
    readable.length > READABLE_LENGTH ? `.${packNames(members, others)}` : `:${readable}`;
  ticks.value = off.length === 0 ? "" : (listOn ? "only" : "hide") + list;
}

export function setTicked(names: readonly string[], on: boolean): void {
  const [changed, before] = [new Set(names), isTicked.value];
  store((name) => (changed.has(name) ? on : before(name)), ticks.value.startsWith("only"));
}

export function tickOnly(names: readonly string[]): void {
  const chosen = new Set(names);
  store((name) => chosen.has(name), true);
}

export function tickAll(): void {
  ticks.value = "";
}

/** Shows just these runs; or every run, if just these are shown already. */
export function solo(names: readonly string[]): void {
  const alone = selectedRuns.value.length === names.length && names.every(isTicked.value);
  if (alone) tickAll();
  else tickOnly(names);
}
