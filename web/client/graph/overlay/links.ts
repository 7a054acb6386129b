/** Links to the graph from other views. */

import { batch } from "@preact/signals";
import { fetchJson } from "../../api/client";
import { idOfName } from "../../state/overview";
import { chosenView } from "../../state/view";
import { reveal } from "../actions";
import {
  chosenGraph,
  chosenRun,
  closed,
  drawn,
  type NodePath,
  open,
  run as shownRun,
} from "../state";
import { chosenFamily } from "./family";

export function showNode(run: string, place: NodePath): void {
  batch(() => {
    if (run !== shownRun.value) {
      // The other run's graph and open scopes say nothing about this one.
      chosenGraph.value = "";
      closed.value = [];
      open.value = [];
      drawn.clear();
    }
    chosenRun.value = idOfName(run);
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
