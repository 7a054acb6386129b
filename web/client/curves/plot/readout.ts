/** Finds the points under the cursor. */

import { at } from "../../api/traces";
import { plottable, positioner } from "../../ui/axis/scale";
import type { Line } from "../data/lines";
import type { Scene } from "./scene";

/** Positions along the two axes. */
export interface Spot {
  x: number;
  y: number;
}

export interface Reading {
  line: Line;
  index: number;
  /** Its y is NaN for a value that has no place on the axis. */
  spot: Spot;
  /** From the cursor, in widths and heights of the plot. */
  distance: number;
}

/** Each line's visible point nearest to the cursor's x, the nearest of all first. */
export function readingsAt(scene: Scene, cursor: Spot): Reading[] {
  const [toX, toY] = [positioner(scene.x), positioner(scene.y)];
  const readings: Reading[] = [];
  for (const line of scene.lines) {
    const { trace } = line;
    if (trace.role === "flaws") continue;
    let [index, least] = [-1, Number.POSITIVE_INFINITY];
    for (let i = 0; i < trace.length; i++) {
      const x = toX(at(trace.x, i));
      const across = Math.abs(x - cursor.x);
      if (!(x >= 0 && x <= 1) || across > least) continue;
      // Height settles it among points of one pixel, so that a spike can be pointed at.
      const score = across + 0.01 * (Math.min(Math.abs(toY(at(trace.raw, i)) - cursor.y), 1) || 0);
      if (score < least) [index, least] = [i, score];
    }
    if (index < 0 || (trace.role === "superseded" && least > 0.03)) continue;
    const value = at(trace.smooth, index);
    const spot = {
      x: toX(at(trace.x, index)),
      y: plottable(value, scene.y.log) ? toY(value) : Number.NaN,
    };
    const distance = Math.hypot(2 * (spot.x - cursor.x), (spot.y || 0) - cursor.y);
    readings.push({ line, index, spot, distance });
  }
  return readings.sort((a, b) => a.distance - b.distance);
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
