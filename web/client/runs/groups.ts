/** The sources of a chart's lines: each selected run, or each group of selected runs. */

import { computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { RunGroup } from "../api/generated";
import { nameOfId, type Run, runsByName } from "../state/overview";
import { Resource, sameJson, throttle } from "../state/Resource";
import { immediately } from "../state/scheduling";
import { choiceParam, textParam } from "../state/url";
import { track } from "../state/useResource";
import { byName } from "../ui/names";
import { colorOf } from "./colors";
import { selectedRuns } from "./selection";

/** Empty, `seed`, `folder`, `regex:PATTERN` or `hparam:NAME`. */
export const groupBy = textParam("group");
export const combine = choiceParam("combine", ["mean", "median", "join"]);
export const band = choiceParam("band", ["std", "sem", "range", "none"]);

async function loadGroups(by: string, signal: AbortSignal): Promise<RunGroup[]> {
  const groups = await fetchJson("groups", { by }, signal);
  return groups.sort((a, b) => byName(a.name, b.name));
}

const resource = new Resource<RunGroup[]>({
  schedule: immediately,
  pauseMs: throttle(100),
  equals: sameJson,
});

track(resource, () => {
  const by = groupBy.value;
  return by && runsByName.value ? { key: by, load: (signal) => loadGroups(by, signal) } : null;
});

/** Each with the names of its runs. Null when runs are not grouped, and until the first load. */
export const groups = computed(() => {
  const named = (group: RunGroup) => ({ ...group, runs: group.runs.map(nameOfId).sort(byName) });
  return (groupBy.value && resource.result.value.data?.map(named)) || null;
});
export const groupError = computed(() => resource.result.value.error ?? "");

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
