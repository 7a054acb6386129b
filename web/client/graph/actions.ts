/** The user's actions on the graph. Each action also sets where the camera goes afterwards. */
import { batch, type Signal } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { GraphNode } from "../api/generated";
import { withDelayedHistory } from "../state/url";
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

function withListed(list: readonly string[], ids: readonly string[], listed: boolean) {
  const others = list.filter((id) => !ids.includes(id));
  return listed ? [...others, ...ids] : others;
}

function setListed(list: Signal<readonly string[]>, ids: readonly string[], listed: boolean): void {
  list.value = withListed(list.value, ids, listed);
}

/** The lists hold only the scopes that differ from their default state. */
function scopesAfterToggle({ id, kind, open, wrapper }: GraphNode) {
  // A stack may be open only because one of its members is.
  const isHeldOpen =
    kind === "stack" && state.drawing.value?.nodes.some((node) => node.open && node.parent === id);
  const staysOpen = wrapper || state.allOpen.value || isHeldOpen === true;
  return {
    open: withListed(state.open.value, [id], !open && !wrapper),
    closed: withListed(state.closed.value, [id], open && staysOpen),
  };
}

/** A click on a closed scope may be the first of two, so its drawing is requested at once. */
export function prepareToOpen(node: GraphNode): void {
  const request = node.kind !== "op" && !node.open && state.drawRequest(scopesAfterToggle(node));
  if (request) state.drawn.prefetch(request);
}

export function toggle(node: GraphNode, pointer?: Point): void {
  if (node.kind === "op") return;
  const onScreen = pointer ?? toScreen({ x: node.x + node.width / 2, y: node.y + 16 });
  intent = { kind: "hold", id: node.id, onScreen };
  const { open, closed } = scopesAfterToggle(node);
  withDelayedHistory(() => {
    state.open.value = open;
    state.closed.value = closed;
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

export function toggleAuxiliary(): void {
  intent = { kind: "fit" };
  state.auxiliary.value = !state.auxiliary.value;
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
