/** Turns the settings into what `board/src/query/chart` is asked. */
import { band, combine, groups, type Source, sources } from "../../runs/groups";
import { holds } from "../../state/overview";
import type { Limits } from "../../ui/axis/scale";
import { logX, logY, optionsOf, smoothing, tagsOf, xAxis } from "../settings";

export interface Query {
  tags: string[];
  xAxis: string;
  xLimits: Limits;
  logX: boolean;
  logY: boolean;
  smoothing: { weight: number } | { window: number };
  countSuperseded: boolean;
  combine: string;
  band: string;
}

export function queryOf(id: string): Query {
  const options = optionsOf(id);
  return {
    tags: tagsOf(id),
    xAxis: xAxis.value,
    xLimits: options.x,
    logX: logX.value,
    logY: logY.value !== options.flipLog,
    smoothing: smoothing.value,
    countSuperseded: options.countSuperseded,
    combine: groups.value ? combine.value : "mean",
    band: band.value,
  };
}

/** The shown runs or groups that have any of these tags. */
export function sourcesWith(tags: readonly string[]): Source[] {
  return sources.value.filter(({ runs }) =>
    runs.some((run) => tags.some((tag) => holds(run.tags, tag))),
  );
}

export function runNames({ runs }: Source): string[] {
  return runs.map((run) => run.name);
}
