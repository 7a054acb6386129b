/** What gets a line on a chart: each shown run, or each group of them. */
import { computed, effect, signal } from "@preact/signals";
import { requestJson } from "../state/api";
import { type Run, runsByName } from "../state/overview";
import { choiceParam, textParam } from "../state/url";
import { byName } from "../ui/names";
import { paced } from "../ui/paced";
import { colorOf } from "./colors";
import { selectedRuns } from "./selection";

/** Empty, `seed`, `folder`, `regex:PATTERN` or `hparam:NAME`. */
export const groupBy = textParam("group");
export const combine = choiceParam("combine", ["mean", "median", "join"]);
export const band = choiceParam("band", ["std", "sem", "range", "none"]);

export interface Group {
  name: string;
  color: string;
  runs: string[];
}

/** Null when runs are not grouped, or until the server has first said how. */
export const groups = signal<Group[] | null>(null);
export const groupError = signal("");

const regroup = paced(async () => {
  const by = groupBy.peek();
  try {
    const found = by ? await requestJson<Group[]>("groups", { by }) : null;
    if (by !== groupBy.peek()) return;
    found?.sort((a, b) => byName(a.name, b.name));
    for (const group of found ?? []) group.runs.sort(byName);
    if (JSON.stringify(found) !== JSON.stringify(groups.peek())) groups.value = found;
    groupError.value = "";
  } catch (error) {
    groupError.value = error instanceof Error ? error.message : String(error);
  }
}, 100);

effect(() => {
  if (groupBy.value && runsByName.value) regroup();
  else groups.value = null;
});

export interface Source {
  name: string;
  color: string;
  runs: readonly Run[];
}

export const sources = computed<Source[]>(() => {
  if (!groups.value) {
    if (groupBy.value && !groupError.value) return [];
    return selectedRuns.value.map((run) => ({ name: run.name, color: colorOf(run), runs: [run] }));
  }
  const shown = new Map(selectedRuns.value.map((run) => [run.name, run]));
  return groups.value
    .map((group) => ({
      name: group.name,
      color: colorOf(group),
      runs: group.runs.flatMap((name) => shown.get(name) ?? []),
    }))
    .filter((source) => source.runs.length > 0);
});
