import { computed } from "@preact/signals";
import { hasCards, onlyModels, runs } from "./overview";
import { choiceParam } from "./url";

export const VIEWS = {
  curves: "Curves",
  runs: "Runs",
  graph: "Graph",
  embeddings: "Embeddings",
  profile: "Profile",
  findings: "Findings",
  compare: "Compare",
  figure: "Figure",
};

export type View = keyof typeof VIEWS;

export const chosenView = choiceParam("view", ["", ...(Object.keys(VIEWS) as View[])]);

const hasEmbeddings = computed(() => runs.value.some((run) => run.media.embeddings));
const hasProfiles = computed(() => runs.value.some((run) => run.media.profiles));

/** The views that have something to show. */
export const offeredViews = computed<View[]>(() => {
  if (onlyModels.value) return runs.value.length > 1 ? ["graph", "compare"] : ["graph"];
  const missing = [!hasEmbeddings.value && "embeddings", !hasProfiles.value && "profile"];
  return (Object.keys(VIEWS) as View[]).filter((name) => !missing.includes(name));
});

/** The current view. The default is the curves or, with no cards, a view of what the logs have. */
export const view = computed<View>(() => {
  if (chosenView.value && offeredViews.value.includes(chosenView.value)) return chosenView.value;
  if (hasCards.value) return "curves";
  if (runs.value.some((run) => run.graphs > 0)) return "graph";
  if (hasEmbeddings.value) return "embeddings";
  return hasProfiles.value ? "profile" : "curves";
});
