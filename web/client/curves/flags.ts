/** Steps that a chart points out: findings, or where two runs part. */

import type { Severity } from "../api/generated";
import { at } from "../api/traces";
import type { Source } from "../runs/groups";
import { alarmsByTag, kindName, showFinding } from "../state/findings";
import type { Line } from "./data/lines";

export interface Flag {
  step: number;
  /** The run or group that it is about. */
  source: string;
  tone: Severity;
  label: string;
  detail: string;
  onClick?: () => void;
}

export function findingFlags(tags: readonly string[], sources: readonly Source[]): Flag[] {
  const alarms = tags.flatMap((tag) => alarmsByTag.value.get(tag) ?? []);
  if (alarms.length === 0) return [];
  const owners = new Map(sources.flatMap(({ name, runs }) => runs.map((run) => [run.name, name])));
  return alarms.flatMap((finding) => {
    const { step, run, severity: tone, message } = finding;
    const source = owners.get(run ?? "");
    if (step === null || source === undefined) return [];
    const onClick = () => showFinding(finding);
    return [
      { step, source, tone, label: kindName(finding), detail: `${run}: ${message}`, onClick },
    ];
  });
}

/** Where a flag lies on any x axis: at its line's nearest point. It is NaN if the line has no steps. */
export function placeOf({ step, source }: Flag, lines: readonly Line[], xAxis: string): number {
  if (xAxis === "step") return step;
  let [x, least] = [Number.NaN, Infinity];
  for (const { trace } of lines.filter((line) => line.source === source)) {
    trace.step?.forEach((other, index) => {
      const distance = Math.abs(Number(other) - step);
      if (distance < least) [x, least] = [at(trace.x, index), distance];
    });
  }
  return x;
}
