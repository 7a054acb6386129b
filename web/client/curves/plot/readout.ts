/** Finds the points under the cursor. */

import { at } from "../../api/traces";
import { plottable, positioner } from "../../ui/axis/scale";
import type { Line } from "../data/lines";
import type { Scene } from "./scene";

/** A position in the plot, from 0 to 1 along each axis. */
export interface Position {
  x: number;
  y: number;
}

export interface NearestPoint {
  line: Line;
  index: number;
  /** Its y is NaN if the axis cannot show the value. */
  point: Position;
  /** The distance from the cursor, in units of the plot's size. */
  distance: number;
}

/**
 * For each line, the visible point nearest to the cursor's x. Sorted by distance from the cursor.
 */
export function nearestPoints(scene: Scene, cursor: Position): NearestPoint[] {
  const [toX, toY] = [positioner(scene.x), positioner(scene.y)];
  const points: NearestPoint[] = [];
  for (const line of scene.lines) {
    const { trace } = line;
    if (trace.role === "flaws") continue;
    let [index, bestScore] = [-1, Number.POSITIVE_INFINITY];
    for (let i = 0; i < trace.length; i++) {
      const x = toX(at(trace.x, i));
      const xDistance = Math.abs(x - cursor.x);
      if (!(x >= 0 && x <= 1) || xDistance > bestScore) continue;
      // The y distance breaks ties within a pixel, so that the user can point at a spike.
      const score =
        xDistance + 0.01 * (Math.min(Math.abs(toY(at(trace.raw, i)) - cursor.y), 1) || 0);
      if (score < bestScore) [index, bestScore] = [i, score];
    }
    if (index < 0 || (trace.role === "superseded" && bestScore > 0.03)) continue;
    const value = at(trace.smooth, index);
    const point = {
      x: toX(at(trace.x, index)),
      y: plottable(value, scene.y.log) ? toY(value) : Number.NaN,
    };
    const distance = Math.hypot(2 * (point.x - cursor.x), (point.y || 0) - cursor.y);
    points.push({ line, index, point, distance });
  }
  return points.sort((a, b) => a.distance - b.distance);
}

/** The position of the next point of any line, at least `stride` to the right (or left, if negative). */
export function nextPoint(scene: Scene, from: number, stride: number): number {
  const toX = positioner(scene.x);
  let best = stride > 0 ? 1 : 0;
  for (const { trace } of scene.lines) {
    for (const value of trace.x) {
      const x = toX(value);
      if (stride > 0 ? x >= from + stride && x < best : x <= from + stride && x > best) best = x;
    }
  }
  return best;
}
