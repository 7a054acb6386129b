/** What `board check` would say, kept current. */
import { batch, computed } from "@preact/signals";
import { followed } from "./answers";
import { requestJson } from "./api";
import { runsByName, settled, status } from "./overview";
import { printList, textParam } from "./url";
import { chosenView } from "./view";

export type Severity = "error" | "warning" | "note";

export interface Finding {
  kind: string;
  severity: Severity;
  run: string | null;
  tag: string | null;
  step: number | null;
  message: string;
  /** What is not finite comes as text. */
  evidence: Record<string, number | string>;
}

/** The gravest come first. There may be fewer than are counted. */
interface Findings {
  findings: Finding[];
  counts: Record<Severity, number>;
}

export const checked = followed(() => {
  const isDue =
    (settled.value || chosenView.value === "findings") && runsByName.value && status.value;
  return isDue ? () => requestJson<Findings>("findings") : null;
}, 2000);

export const allFindings = computed(() => checked.value.value?.findings ?? []);

/** The errors and warnings, which charts mark. */
export const alarmsByTag = computed(() => {
  const byTag = new Map<string | null, Finding[]>();
  for (const finding of allFindings.value.filter(({ severity }) => severity !== "note"))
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
