/** Turns the mouse, a trackpad or fingers into panning, zooming, selecting and opening. */
import { prepareToOpen, toggle } from "./actions";
import { panBy, toGraph, zoomBy } from "./camera";
import type { Point } from "./geometry";
import { drawing, selected } from "./state";

/** A press that moves less than this is a click. */
const DRAG_THRESHOLD = 4;

/** The innermost node at a point of the screen. */
function nodeAt(onScreen: Point) {
  const { x, y } = toGraph(onScreen);
  return drawing.value?.nodes.findLast(
    (node) => x >= node.x && x <= node.x + node.width && y >= node.y && y <= node.y + node.height,
  );
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Returns the function that stops listening. */
export function listenForGestures(canvas: HTMLElement): () => void {
  const listening = new AbortController();
  const on = <K extends keyof HTMLElementEventMap>(
    type: K,
    handle: (event: HTMLElementEventMap[K]) => void,
  ) => canvas.addEventListener(type, handle, { signal: listening.signal, passive: false });
  const place = (event: MouseEvent): Point => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const pressed = new Map<number, Point>();
  let dragged = false;

  on("pointerdown", (event) => {
    if (event.button > 1) return;
    pressed.set(event.pointerId, place(event));
    dragged = pressed.size > 1;
  });
  on("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), place(event)];
    if (event.buttons === 0) pressed.delete(event.pointerId);
    if (!from || event.buttons === 0 || (!dragged && distance(from, to) < DRAG_THRESHOLD)) return;
    dragged = true;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, to);
    const other = [...pressed.values()].find((point) => point !== to);
    if (other) zoomBy(distance(to, other) / Math.max(distance(from, other), 1), other);
    else panBy(to.x - from.x, to.y - from.y);
  });
  on("pointerup", (event) => pressed.delete(event.pointerId));
  on("pointercancel", (event) => pressed.delete(event.pointerId));
  on("click", (event) => {
    if (dragged) return;
    const node = nodeAt(place(event));
    if (node) prepareToOpen(node);
    selected.value = node?.id ?? "";
  });
  on("dblclick", (event) => {
    const node = nodeAt(place(event));
    if (node) toggle(node, place(event));
  });
  on("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey) panBy(0, -(dy || dx));
    else if (Math.abs(dx) > Math.abs(dy)) panBy(-dx, 0);
    // A trackpad's pinch arrives as small wheel steps with the control key set.
    else zoomBy(2 ** Math.max(-0.5, Math.min(0.5, -dy / (event.ctrlKey ? 80 : 400))), place(event));
  });
  return () => listening.abort();
}
