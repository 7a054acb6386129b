/** Builds a chart's request from the settings. */
import type { DeepReadonly } from "../../api/client";
import type { Chart } from "../../api/generated";
import { isPair } from "../../cards/ids";
import { band, combine, groups, type Source, sources } from "../../runs/groups";
import { hasScalar } from "../../state/overview";
import { aliasesOf } from "../aliases";
import { logX, logY, optionsOf, smoothing, tagsOf, xAxis } from "../settings";

export type ChartQuery = DeepReadonly<Omit<Chart, "columns">>;

export function queryOf(id: string): ChartQuery {
  const options = optionsOf(id);
  return {
    tags: tagsOf(id),
    aliases: aliasesOf(id),
    xAxis: options.ownXAxis ?? xAxis.value,
    xLimits: options.x,
    logX: logX.value,
    logY: logY.value !== options.flipLog,
    smoothing: smoothing.value,
    rawValidation: isPair(id),
    countSuperseded: options.countSuperseded,
    combine: groups.value ? combine.value : "mean",
    band: band.value,
  };
}

/** The selected runs or groups that have any of these tags. */
export function sourcesWith(tags: readonly string[]): Source[] {
  return sources.value.filter(({ runs }) =>
    runs.some((run) => tags.some((tag) => hasScalar(run, tag))),
  );
}

export function runIds({ runs }: Source): string[] {
  return runs.map((run) => run.id);
}
