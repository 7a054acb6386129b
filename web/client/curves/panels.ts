/** The charts that are the panels of the figure for a paper. */
import { batch } from "@preact/signals";
import { flagParam, listParam } from "../state/url";
import { chosenView } from "../state/view";
import {
  changeOptions,
  chartId,
  DEFAULT_WEIGHT,
  optionsOf,
  tagsOf,
  weight,
  windowSteps,
} from "./settings";

/** The id of each panel's chart, which also has the chart's limits and scales. */
export const panels = listParam("figure");
/** Off by default, since a smoothed mean lags behind its band. */
export const isSmoothed = flagParam("figure-smooth");

/** Shows the figure's editor, with this chart among the panels. A new figure keeps smoothing that the user chose. */
export function addToFigure(id: string): void {
  batch(() => {
    if (panels.value.length === 0)
      isSmoothed.value = windowSteps.value > 0 || ![0, DEFAULT_WEIGHT].includes(weight.value);
    const panel = chartId(tagsOf(id));
    if (panel !== id && !panels.value.includes(panel)) changeOptions(panel, optionsOf(id));
    panels.value = [...new Set([...panels.value, panel])];
    chosenView.value = "figure";
  });
}
