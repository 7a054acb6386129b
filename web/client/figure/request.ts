/** Describes the figure, for the server to draw. */
import type { Params } from "../api/client";
import { aliasesOf } from "../curves/aliases";
import { queryOf, runIds, sourcesWith } from "../curves/data/query";
import { isSmoothed } from "../curves/panels";
import { fitsMost, hideSuperseded, ignoreOutliers, optionsOf, tagsOf } from "../curves/settings";
import * as settings from "./settings";

export function figureSources() {
  return sourcesWith(settings.panels.value.flatMap((id) => [...tagsOf(id), ...aliasesOf(id)]));
}

function panelOf(id: string) {
  const [title = "", x, y] = settings.labels.get(id);
  return {
    chart: { ...queryOf(id), ...(!isSmoothed.value && { smoothing: { weight: 0 } }), columns: 0 },
    yLimits: optionsOf(id).y,
    ignoreOutliers: ignoreOutliers.value,
    fitMost: fitsMost(id),
    title,
    xLabel: x || null,
    yLabel: y || null,
  };
}

export function figureRequest(): Params<"figure/preview"> {
  const spec = {
    panels: settings.panels.value.map(panelOf),
    title: settings.title.value,
    legend: [...settings.legend.all.value].map(([key, [text = ""]]) => [key, text] as const),
    print: true,
    width: settings.size.value || null,
    height: settings.height.value || null,
    perRow: Math.floor(settings.perRow.value) || null,
    lines: settings.lines.value,
    hideNotes: settings.notesInCaption.value,
    hideSuperseded: hideSuperseded.value,
  };
  return { spec, sources: figureSources().map((source) => ({ ...source, runs: runIds(source) })) };
}
