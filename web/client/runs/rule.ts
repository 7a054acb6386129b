/** The filter on the runs' settings, labels and results. The server applies it, as it does for commands. */
import { computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { FilteredRuns } from "../api/generated";
import { type Run, runsByName } from "../state/overview";
import { Resource, sameJson, throttle } from "../state/Resource";
import { immediately } from "../state/scheduling";
import { textParam } from "../state/url";
import { track } from "../state/useResource";
import { workspace } from "../state/workspace";

export const runRule = textParam("rule");

const resource = new Resource<FilteredRuns>({
  schedule: immediately,
  pauseMs: throttle(200),
  equals: sameJson,
});

track(resource, () => {
  const rule = runRule.value.trim();
  const load = (signal: AbortSignal) => fetchJson("filter", { rule }, signal);
  return rule && runsByName.value && workspace.value ? { key: rule, load } : null;
});

/** Null without a rule. No run passes until the first answer. */
export const passesRule = computed(() => {
  if (!runRule.value.trim()) return null;
  const ids = new Set(resource.result.value.data?.runs);
  return (run: Run) => ids.has(run.id);
});

export const isRuleApplied = computed(() => resource.result.value.data !== undefined);

export const ruleProblems = computed(() => {
  const { data, error } = resource.result.value;
  return error ? [error] : (data?.problems ?? []);
});
