/** Where points lie on the canvas. A list of positions holds x and y in turn, in CSS pixels. */
import type { Size } from "../ui/useSize";
import type { Camera } from "./settings";

const MARGIN = 28;
const MAX_ZOOM = 1e5;

/** The points around the middle of the canvas, as large as fits, before the camera moves them. */
export function fitted(points: Float32Array, { width, height }: Size): Float32Array {
  const extent = (axis: number) => {
    let [min, max] = [Infinity, -Infinity];
    for (let at = axis; at < points.length; at += 2) {
      min = Math.min(min, points[at] ?? 0);
      max = Math.max(max, points[at] ?? 0);
    }
    return { middle: (min + max) / 2, length: max - min || 1e-9 };
  };
  const [x, y] = [extent(0), extent(1)];
  const scale = Math.min((width - 2 * MARGIN) / x.length, (height - 2 * MARGIN) / y.length);
  return points.map((number, at) => scale * (at % 2 === 0 ? number - x.middle : y.middle - number));
}

/** The pixels in one unit of a camera's centre, before it zooms. */
function unitOf({ width, height }: Size): number {
  return Math.min(width, height) / 2;
}

/** The positions `share` of the way from one fitted layout to another, as the camera sees them. */
export function placed(
  from: Float32Array,
  to: Float32Array,
  share: number,
  [x, y, zoom]: Camera,
  size: Size,
): Float32Array {
  const [left, top] = [
    size.width / 2 - x * unitOf(size) * zoom,
    size.height / 2 - y * unitOf(size) * zoom,
  ];
  const [positions, before, after] = [
    new Float32Array(to.length),
    (1 - share) * zoom,
    share * zoom,
  ];
  for (let at = 0; at < to.length; at += 2) {
    positions[at] = left + before * (from[at] ?? 0) + after * (to[at] ?? 0);
    positions[at + 1] = top + before * (from[at + 1] ?? 0) + after * (to[at + 1] ?? 0);
  }
  return positions;
}

export function panned([x, y, zoom]: Camera, size: Size, right: number, down: number): Camera {
  return [x - right / unitOf(size) / zoom, y - down / unitOf(size) / zoom, zoom];
}

/** What lies at `left` and `top` stays there. */
export function zoomed(
  camera: Camera,
  size: Size,
  factor: number,
  [left, top] = [size.width / 2, size.height / 2],
): Camera {
  const [right, down] = [left - size.width / 2, top - size.height / 2];
  const [x, y, zoom] = panned(camera, size, -right, -down);
  return panned([x, y, Math.max(0.5, Math.min(zoom * factor, MAX_ZOOM))], size, right, down);
}

/** The point nearest to a position and within `reach` of it, or -1. */
export function pointAt(positions: Float32Array, [x, y]: [number, number], reach: number): number {
  let [nearest, least] = [-1, reach ** 2];
  for (let at = 0; at < positions.length; at += 2) {
    const square = ((positions[at] ?? 0) - x) ** 2 + ((positions[at + 1] ?? 0) - y) ** 2;
    if (square <= least) [nearest, least] = [at / 2, square];
  }
  return nearest;
}

/** The points inside a closed outline, by the even-odd rule. */
export function pointsWithin(
  positions: Float32Array,
  outline: readonly [number, number][],
): number[] {
  const edges = outline.map(([x, y], at) => {
    const [fromX, fromY] = outline.at(at - 1) ?? [x, y];
    return { x, y, fromY, slope: (fromX - x) / (fromY - y) };
  });
  const inside = [];
  for (let at = 0; at < positions.length; at += 2) {
    const [left, top] = [positions[at] ?? 0, positions[at + 1] ?? 0];
    let crossings = 0;
    for (const { x, y, fromY, slope } of edges)
      if (y > top !== fromY > top && left < x + (top - y) * slope) crossings++;
    if (crossings % 2 === 1) inside.push(at / 2);
  }
  return inside;
}
