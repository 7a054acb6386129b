/** Which part of the graph is on the screen. Screen points count from the canvas's top left. */
import { signal } from "@preact/signals";
import type { Size } from "../ui/useSize";
import type { Box, Point } from "./geometry";

export interface Camera extends Point {
  scale: number;
}

const MAX_SCALE = 4;
const MAX_FIT_SCALE = 1.25;
/** Below this, labels cannot be read. */
const LEGIBLE_SCALE = 0.62;
/** A wide graph is fitted to the screen at first, unless that needs a scale below this. */
const MIN_START_SCALE = 0.4;
/** A graph is shown whole at first if that needs no scale below this. */
const MIN_WHOLE_SCALE = 0.5;
const MARGIN = 16;

export const camera = signal<Camera>({ x: 0, y: 0, scale: 1 });
export const canvasSize = signal({ width: 0, height: 0 });
export const graphSize = signal({ width: 1, height: 1 });
/** The last automatic fit. It is repeated on a resize, until the user moves the camera. */
let autoFit: (() => void) | undefined;

export function toScreen({ x, y }: Point, from = camera.peek()): Point {
  return { x: from.x + x * from.scale, y: from.y + y * from.scale };
}

export function toGraph({ x, y }: Point, from = camera.peek()): Point {
  return { x: (x - from.x) / from.scale, y: (y - from.y) / from.scale };
}

/** Moves the camera so that a point of the graph is at a point of the screen. */
export function alignPoint(point: Point, onScreen: Point, scale = camera.peek().scale): void {
  autoFit = undefined;
  camera.value = { x: onScreen.x - point.x * scale, y: onScreen.y - point.y * scale, scale };
}

export function panBy(dx: number, dy: number): void {
  alignPoint(toGraph({ x: 0, y: 0 }), { x: dx, y: dy });
}

export function centre(): Point {
  return { x: canvasSize.peek().width / 2, y: canvasSize.peek().height / 2 };
}

function scaleToFit(side: "width" | "height"): number {
  return Math.max(canvasSize.peek()[side] - 2 * MARGIN, 1) / graphSize.peek()[side];
}

function wholeScale(): number {
  return Math.min(scaleToFit("width"), scaleToFit("height"), MAX_FIT_SCALE);
}

export function zoomBy(factor: number, onScreen = centre()): void {
  const scale = Math.min(Math.max(camera.peek().scale * factor, wholeScale() / 3), MAX_SCALE);
  alignPoint(toGraph(onScreen), onScreen, scale);
}

export function fit(): void {
  const { width, height } = graphSize.peek();
  alignPoint({ x: width / 2, y: height / 2 }, centre(), wholeScale());
  autoFit = fit;
}

/**
 * Fits the graph. If that would be illegible, shows its top instead, centred on `entryX` if it is
 * too wide.
 */
export function start(entryX: number): void {
  const across = scaleToFit("width");
  if (wholeScale() >= Math.max(Math.min(across, MIN_WHOLE_SCALE), MIN_START_SCALE)) fit();
  else if (across < MIN_START_SCALE)
    alignPoint({ x: entryX, y: 0 }, { ...centre(), y: MARGIN }, LEGIBLE_SCALE);
  else
    alignPoint(
      { x: graphSize.peek().width / 2, y: 0 },
      { ...centre(), y: MARGIN },
      Math.min(across, 0.85),
    );
  autoFit = () => start(entryX);
}

/** Repeats the last automatic fit, after the graph has changed size. */
export function refit(): void {
  autoFit?.();
}

/** Keeps the point at the centre of the canvas in place. */
export function resize(size: Size): void {
  const middle = toGraph(centre());
  canvasSize.value = size;
  if (autoFit) autoFit();
  else alignPoint(middle, centre());
}

/** Centres a box, or the top of a tall box, unless it is already visible and legible. */
export function bringIntoView(box: Box): void {
  const { width, height } = canvasSize.peek();
  const scale = camera.peek().scale < LEGIBLE_SCALE ? 1 : camera.peek().scale;
  const shown = Math.min(box.height, height / scale / 2);
  const from = toScreen(box);
  const to = toScreen({ x: box.x + box.width, y: box.y + shown });
  const inside = from.x >= 0 && from.y >= 0 && to.x <= width && to.y <= height;
  if (inside && scale === camera.peek().scale) return;
  alignPoint(
    { x: box.x + Math.min(box.width, width / scale) / 2, y: box.y + shown / 2 },
    centre(),
    scale,
  );
}
