/** The user's actions on the graph. Each action also sets where the camera goes afterwards. */
import { batch, type Signal } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { GraphNode } from "../api/generated";
import { bringIntoView, toScreen } from "./camera";
import type { Point } from "./geometry";
import * as state from "./state";

export type CameraIntent =
  | { kind: "fit" }
  | { kind: "show"; id: string }
  /** Keep the node under this point of the screen. */
  | { kind: "hold"; id: string; onScreen: Point };

let intent: CameraIntent | undefined;

/** Returns and clears the camera move that the last action asked for. */
export function takeIntent(): CameraIntent | undefined {
  const taken = intent;
  intent = undefined;
  return taken;
}

function setListed(list: Signal<readonly string[]>, ids: readonly string[], listed: boolean): void {
  const others = list.value.filter((id) => !ids.includes(id));
  list.value = listed ? [...others, ...ids] : others;
}

export function toggle(node: GraphNode, pointer?: Point): void {
  if (node.kind === "op") return;
  const onScreen = pointer ?? toScreen({ x: node.x + node.width / 2, y: node.y + 16 });
  intent = { kind: "hold", id: node.id, onScreen };
  // The lists hold only the scopes that differ from their default state.
  batch(() => {
    setListed(state.open, [node.id], !node.open && !node.wrapper);
    setListed(state.closed, [node.id], node.open && (node.wrapper || state.allOpen.value));
  });
}

export function setAllOpen(open: boolean): void {
  intent = { kind: "fit" };
  batch(() => {
    state.allOpen.value = open;
    state.open.value = [];
    state.closed.value = [];
  });
}

export function moveAsideOrBack({ id }: GraphNode): void {
  intent = { kind: "show", id };
  setListed(state.moved, [id], !state.moved.value.includes(id));
}

/** Selects a node, and opens the scopes that hide it. */
export async function jumpTo(id: string): Promise<void> {
  const visible = state.nodesById.value.get(id);
  if (visible) {
    state.selected.value = id;
    bringIntoView(visible);
    return;
  }
  const target = state.target();
  // If this fails, selecting the node makes the view request its details, and report the error.
  const details =
    target &&
    (await fetchJson("graph/details", { ...target, node: id }).catch(() => {
      state.selected.value = id;
    }));
  if (details) reveal({ node: id, ancestors: details.ancestors });
}

/** Like `jumpTo`, for a node whose ancestors are known. */
export function reveal({ node: id, ancestors }: state.NodePath): void {
  intent = { kind: "show", id };
  const closedAncestors = ancestors.filter(
    (ancestor) => !state.nodesById.value.get(ancestor)?.open,
  );
  batch(() => {
    setListed(state.closed, closedAncestors, false);
    setListed(state.open, closedAncestors, true);
    state.selected.value = id;
  });
}
