/** The findings of `board check`, kept up to date. */

import { batch, computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { Finding } from "../api/generated";
import { firstViewLoaded, isLive, runs, runsByName, status, statusOf } from "./overview";
import { printList, textParam } from "./url";
import { lazyResource } from "./useResource";
import { chosenView } from "./view";

/** A run that falls silent may become unfinished, though nothing is logged. */
const activeRuns = computed(
  () => runs.value.filter((run) => isLive(run) || statusOf(run) === "running").length,
);

export const findingsResult = lazyResource(() => {
  activeRuns.value;
  const isNeeded =
    (firstViewLoaded.value || chosenView.value === "findings") && runsByName.value && status.value;
  return isNeeded ? { key: "", load: (signal) => fetchJson("findings", {}, signal) } : null;
}, 2000);

export const allFindings = computed(() => findingsResult.value.data?.findings ?? []);

/** Whether it is an error or a warning that nobody expected. */
export function isAlarming({ severity, expected }: Finding): boolean {
  return severity !== "note" && !expected;
}

/** The findings that charts mark. */
export const flaggedByTag = computed(() => {
  const byTag = new Map<string | null, Finding[]>();
  for (const finding of allFindings.value.filter(isAlarming))
    byTag.set(finding.tag, [...(byTag.get(finding.tag) ?? []), finding]);
  return byTag;
});

export const chosenFinding = textParam("finding");

export function keyOf({ kind, run, tag, step }: Finding): string {
  return printList([kind, run ?? "", tag ?? "", `${step ?? ""}`]);
}

export function showFinding(finding: Finding): void {
  batch(() => {
    chosenFinding.value = keyOf(finding);
    chosenView.value = "findings";
  });
}

export function kindName({ kind }: Finding): string {
  return kind === "non_finite" ? "not finite" : kind.replaceAll("_", " ");
}
