/** The keyboard shortcuts that apply while the canvas has the focus. */

import type { GraphNode } from "../api/generated";
import { jumpTo, moveAsideOrBack, setAllOpen, toggle } from "./actions";
import { fit, panBy, zoomBy } from "./camera";
import type { Point } from "./geometry";
import { drawing, nodesById, selected, tracing } from "./state";

export const SHORTCUTS = [
  ["/", "Search"],
  ["↑ ↓ ← →", "Select the next node"],
  ["Shift + arrow", "Pan"],
  ["Enter", "Open or close"],
  ["U", "Select the parent scope"],
  ["T", "Trace"],
  ["A", "Move aside or back"],
  ["O, C", "Open all, close all"],
  ["+, −, F", "Zoom, fit"],
  ["Esc", "Clear the selection"],
] as const;

const PAN_STEP = 80;
const ARROWS: Record<string, Point> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

/**
 * The nearest node in a direction. Nodes that are straight ahead, or joined by an edge, are
 * preferred.
 */
function neighbour(from: GraphNode, direction: Point): GraphNode | undefined {
  const joined = new Set(drawing.value?.edges.filter((ends) => ends.includes(from.id)).flat());
  let best: { node: GraphNode; cost: number } | undefined;
  for (const node of drawing.value?.nodes ?? []) {
    const dx = node.x + node.width / 2 - (from.x + from.width / 2);
    const dy = node.y - from.y;
    const along = dx * direction.x + dy * direction.y;
    const across = Math.abs(direction.x === 0 ? dx : dy);
    const followsEdge = direction.x === 0 && joined.has(node.id);
    const cost = (along + 3 * across) / (followsEdge ? 3 : 1);
    if (along > 8 && cost < (best?.cost ?? Infinity)) best = { node, cost };
  }
  return best?.node;
}

function step(from: GraphNode | undefined, direction: Point): void {
  const topmost = () => drawing.value?.nodes.toSorted((a, b) => a.y - b.y || a.x - b.x)[0];
  const next = from ? neighbour(from, direction) : topmost();
  if (next) void jumpTo(next.id);
}

export function handleKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const node = nodesById.value.get(selected.value);
  const arrow = ARROWS[event.key];
  const commands: Record<string, () => unknown> = {
    enter: () => node && toggle(node),
    " ": () => node && toggle(node),
    u: () => node?.parent && jumpTo(node.parent),
    a: () => node && moveAsideOrBack(node),
    t: () => (tracing.value = !tracing.value),
    o: () => setAllOpen(true),
    c: () => setAllOpen(false),
    f: fit,
    "+": () => zoomBy(1.3),
    "=": () => zoomBy(1.3),
    "-": () => zoomBy(1 / 1.3),
    escape: () => (selected.value = ""),
  };
  const command = commands[event.key.toLowerCase()];
  if (arrow && event.shiftKey) panBy(-arrow.x * PAN_STEP, -arrow.y * PAN_STEP);
  else if (arrow) step(node, arrow);
  else if (command) command();
  else return;
  event.preventDefault();
}
