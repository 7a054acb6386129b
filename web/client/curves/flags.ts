/** Flags mark steps on a chart: findings, or the step at which two runs diverge. */

import type { Finding, Severity } from "../api/generated";
import { at } from "../api/traces";
import type { Source } from "../runs/groups";
import { flaggedByTag, kindName, showFinding } from "../state/findings";
import { nameOfId } from "../state/overview";
import type { Line } from "./data/lines";

export interface Flag {
  step: number;
  /** The run or group that the flag belongs to. */
  source: string;
  severity: Severity;
  label: string;
  detail: string;
  onClick?: () => void;
}

/** A finding has the tag as it was logged, so `Loss/val` is `Loss` in a folder that ends in `val`. */
function findingsOf(tag: string): Finding[] {
  const [flagged, slash] = [flaggedByTag.value, tag.lastIndexOf("/")];
  const inFolders = slash < 0 ? [] : (flagged.get(tag.slice(0, slash)) ?? []);
  const ofKey = inFolders.filter(({ run }) => run?.endsWith(tag.slice(slash + 1)));
  return [...(flagged.get(tag) ?? []), ...ofKey];
}

export function findingFlags(tags: readonly string[], sources: readonly Source[]): Flag[] {
  const findings = [...new Set(tags.flatMap(findingsOf))];
  if (findings.length === 0) return [];
  const owners = new Map(sources.flatMap(({ name, runs }) => runs.map((run) => [run.name, name])));
  return findings.flatMap((finding) => {
    const { step, run, severity, summary } = finding;
    const name = nameOfId(run ?? "");
    const source = owners.get(name);
    if (step === null || source === undefined) return [];
    const onClick = () => showFinding(finding);
    return [
      { step, source, severity, label: kindName(finding), detail: `${name}: ${summary}`, onClick },
    ];
  });
}

/**
 * A flag's position on any x axis, taken from the nearest point of its line. NaN if the line has no
 * steps.
 */
export function xOfFlag({ step, source }: Flag, lines: readonly Line[], xAxis: string): number {
  const own = lines.filter((line) => line.source === source);
  if (xAxis === "step" && !own.some(({ trace }) => trace.declaredAxis && trace.step)) return step;
  let [x, minDistance] = [Number.NaN, Infinity];
  for (const { trace } of own) {
    trace.step?.forEach((other, index) => {
      const distance = Math.abs(Number(other) - step);
      if (distance < minDistance) [x, minDistance] = [at(trace.x, index), distance];
    });
  }
  return x;
}
