import { computed } from "@preact/signals";
import { hasCards, onlyModels, runs } from "./overview";
import { choiceParam } from "./url";

export const VIEWS = {
  curves: "Curves",
  runs: "Runs",
  graph: "Graph",
  findings: "Findings",
  compare: "Compare",
  figure: "Figure",
};

export type View = keyof typeof VIEWS;

export const chosenView = choiceParam("view", ["", ...(Object.keys(VIEWS) as View[])]);

/** The views that have something to show. */
export const offeredViews = computed<View[]>(() => {
  if (!onlyModels.value) return Object.keys(VIEWS) as View[];
  return runs.value.length > 1 ? ["graph", "compare"] : ["graph"];
});

/**
 * The current view. The default is the curves, or the graph if the logs have graphs and nothing
 * else.
 */
export const view = computed<View>(() => {
  if (chosenView.value && offeredViews.value.includes(chosenView.value)) return chosenView.value;
  return !hasCards.value && runs.value.some((run) => run.graphs > 0) ? "graph" : "curves";
});
