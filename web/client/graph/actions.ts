/** What the user can do to the graph. Each action also says where the camera goes afterwards. */
import { batch, type Signal } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { GraphNode } from "../api/generated";
import { bringIntoView, toScreen } from "./camera";
import type { Point } from "./geometry";
import * as state from "./state";

export type Intent =
  | { kind: "fit" }
  | { kind: "show"; id: string }
  /** Keep the node under this point of the screen. */
  | { kind: "hold"; id: string; onScreen: Point };

let intent: Intent | undefined;

/** What the last action wanted of the drawing that it led to. */
export function takeIntent(): Intent | undefined {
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
  // The lists hold only what differs from how a scope starts.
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

/** Selects any node, and opens what hides it. */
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

/** The same, for a node whose ancestors are known. */
export function reveal({ node: id, ancestors }: state.NodePath): void {
  intent = { kind: "show", id };
  const shut = ancestors.filter((ancestor) => !state.nodesById.value.get(ancestor)?.open);
  batch(() => {
    setListed(state.closed, shut, false);
    setListed(state.open, shut, true);
    state.selected.value = id;
  });
}
