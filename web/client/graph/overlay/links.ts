/** Links to the graph from other views. */

import { batch } from "@preact/signals";
import { fetchJson } from "../../api/client";
import { idOfName } from "../../state/overview";
import { chosenView } from "../../state/view";
import { reveal } from "../actions";
import { chosenRun, type NodePath } from "../state";
import { chosenFamily } from "./family";

export function showNode(place: NodePath): void {
  batch(() => {
    reveal(place);
    chosenView.value = "graph";
  });
}

/** Opens a run's graph at the first op that was not finite, or coloured by its gradients. */
export async function showGraphOf(run: string, what: "op" | "gradients"): Promise<void> {
  // If this fails, the graph view reports the error.
  const tags = what === "op" ? await fetchJson("graph/tags", { run }).catch(() => null) : null;
  batch(() => {
    chosenRun.value = idOfName(run);
    chosenView.value = "graph";
    if (what === "gradients") chosenFamily.value = "gradients";
    if (tags?.nonFinite) reveal(tags.nonFinite);
  });
}
