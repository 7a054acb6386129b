/** Draws a scene's lines and marks. Coordinates are CSS pixels from the plot's top left corner. */

import { at, type Column, type Trace } from "../../api/traces";
import { plottable, positioner } from "../../ui/axis/scale";
import { isCurve, type Line } from "../data/lines";
import type { Scene } from "./scene";

/** How far dots and marks may reach outside the plot. */
export const OVERFLOW = 5;
/** With more curves than this, they are drawn as hairlines, which is many times faster. */
const MAX_THICK_CURVES = 40;
/**
 * Coordinates are clamped to this. It keeps a stroke's direction, and the rasteriser can handle it.
 */
const MAX_COORDINATE = 1e6;
/** These colours are visible in both themes. */
const FLAG_COLORS = { error: "#e5384d", warning: "#c98410", note: "#8a93a1" };

export class Painter {
  private readonly toX: (value: number) => number;
  private readonly toY: (value: number) => number;
  private readonly crowded: boolean;
  private readonly marked = new Set<string>();

  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly scene: Scene,
    private readonly width: number,
    private readonly height: number,
  ) {
    const [x, y] = [positioner(scene.x), positioner(scene.y)];
    const clamp = (pixel: number) => Math.max(-MAX_COORDINATE, Math.min(pixel, MAX_COORDINATE));
    this.toX = (value) => clamp(x(value) * width);
    this.toY = (value) => clamp((1 - y(value)) * height);
    this.crowded = scene.lines.filter(isCurve).length > MAX_THICK_CURVES;
  }

  /** Yields the number of points after each line, so that the caller can pause. */
  *paint(): Generator<number> {
    for (const layer of [this.background, this.curve, this.marks]) {
      for (const line of this.scene.lines) {
        layer.call(this, line);
        yield line.trace.length;
      }
    }
    this.flags();
  }

  private flags(): void {
    const { context, height } = this;
    context.lineWidth = 1;
    for (const flag of this.scene.flags ?? []) {
      const x = Math.round(this.toX(flag.x)) + 0.5;
      if (!(x >= 0 && x <= this.width + 1)) continue;
      context.strokeStyle = context.fillStyle = FLAG_COLORS[flag.severity];
      const side = x > this.width - 8 ? -9 : 9;
      context.fill(new Path2D(`M${x} -2l${side} 4l${-side} 4z`));
      context.globalAlpha = 0.45;
      context.stroke(new Path2D(`M${x} -2V${height}`));
      context.globalAlpha = 1;
    }
  }

  /** Draws one line above the rest. */
  emphasise(line: Line): void {
    this.background(line);
    if (isCurve(line)) this.stroke(line, line.trace.smooth, 1, 2.25, line.dash);
  }

  /** Draws what lies behind the curves: bands, raw values and superseded branches. */
  private background(line: Line): void {
    const { role, raw, smooth, low, high, inner = [] } = line.trace;
    if (low && high) this.band(line, low, high);
    for (const edges of inner) this.band(line, ...edges);
    if (role === "superseded") this.stroke(line, raw, 0.4, 1, [3, 2]);
    else if (isCurve(line) && line.pale) this.stroke(line, smooth, 0.3, 1, []);
    else if (isCurve(line) && raw !== smooth)
      this.stroke(line, raw, this.crowded ? 0.2 : 0.3, 1, []);
  }

  private curve(line: Line): void {
    if (!isCurve(line) || line.pale) return;
    this.stroke(line, line.trace.smooth, this.crowded ? 0.8 : 1, this.crowded ? 1 : 1.5, line.dash);
  }

  /** The index ranges that are drawn as unbroken strokes. */
  private *strokes(trace: Trace, column: Column): Generator<[first: number, last: number]> {
    const breaks = new Set(trace.breaks);
    let first = -1;
    for (let i = 0; i <= trace.length; i++) {
      const drawn =
        plottable(at(column, i), this.scene.y.log) && plottable(at(trace.x, i), this.scene.x.log);
      if (first >= 0 && (!drawn || breaks.has(i))) {
        yield [first, i - 1];
        first = -1;
      }
      if (drawn && first < 0) first = i;
    }
  }

  private clipped(color: string, alpha: number, draw: () => void): void {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(-1, -1, this.width + 2, this.height + 2);
    context.clip();
    context.strokeStyle = context.fillStyle = color;
    context.globalAlpha = alpha;
    context.beginPath();
    draw();
    context.restore();
  }

  private stroke(
    { trace, color }: Line,
    column: Column,
    alpha: number,
    width: number,
    dash: number[],
  ) {
    const { context, toX, toY } = this;
    const dots: [number, number][] = [];
    this.clipped(color, alpha, () => {
      for (const [first, last] of this.strokes(trace, column)) {
        const [x, y] = [toX(at(trace.x, first)), toY(at(column, first))];
        let length = 0;
        context.moveTo(x, y);
        for (let i = first + 1; i <= last; i++) {
          const nextX = toX(at(trace.x, i));
          const nextY = toY(at(column, i));
          context.lineTo(nextX, nextY);
          length = Math.max(length, Math.abs(nextX - x), Math.abs(nextY - y));
        }
        // A stroke that is too short to see is drawn as a dot.
        if (length < 2) dots.push([x, y]);
      }
      context.lineWidth = this.crowded && width <= 1 ? 1 / devicePixelRatio : width;
      context.lineJoin = "bevel";
      context.setLineDash(dash);
      context.stroke();
    });
    context.fillStyle = color;
    context.globalAlpha = alpha;
    const radius = dots.length > this.width / 8 ? 1.25 : 3;
    for (const [x, y] of dots) {
      if (x < -1 || x > this.width + 1 || y < -1 || y > this.height + 1) continue;
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = 1;
  }

  private band({ trace, color }: Line, low: Column, high: Column): void {
    const { context, toX, toY } = this;
    const bottom = (y: number) => (plottable(y, this.scene.y.log) ? toY(y) : this.height + 1);
    this.clipped(color, 0.16, () => {
      for (const [first, last] of this.strokes(trace, high)) {
        const [x, y] = [toX(at(trace.x, first)), bottom(at(low, first))];
        // A band at one point has no area, so it becomes a bar.
        if (first === last) context.rect(x - 3, y, 6, toY(at(high, first)) - y);
        context.moveTo(x, y);
        for (let i = first; i <= last; i++) context.lineTo(toX(at(trace.x, i)), toY(at(high, i)));
        for (let i = last; i >= first; i--) context.lineTo(toX(at(trace.x, i)), bottom(at(low, i)));
      }
      context.fill();
    });
  }

  /** Marks restarts, and marks each value that is off the y axis at the plot's edge. */
  private marks({ trace, color }: Line): void {
    const { context, scene, height } = this;
    this.clipped(color, 0.55, () => {
      for (const restart of trace.restarts) {
        const x = Math.round(this.toX(restart)) + 0.5;
        context.moveTo(x, 0);
        context.lineTo(x, height);
      }
      context.lineWidth = 1;
      context.setLineDash([2, 3]);
      context.stroke();
    });
    context.strokeStyle = context.fillStyle = color;
    context.lineWidth = 1.25;
    for (let i = 0; i < trace.length; i++) {
      const y = at(trace.raw, i);
      if ((y >= scene.y.min && y <= scene.y.max) || (trace.gaps && Number.isNaN(y))) continue;
      const x = at(trace.x, i);
      if (x >= scene.x.min && x <= scene.x.max)
        this.mark(this.toX(x), y, this.crowded ? "" : color);
    }
  }

  /** A cross for NaN, a filled arrowhead for an infinity and a hollow one for any other value. */
  private mark(x: number, value: number, owner: string): void {
    const { context } = this;
    const up = value > this.scene.y.max;
    const place = `${owner} ${Math.round(x / 5)} ${Number.isFinite(value) ? up : value}`;
    if (this.marked.has(place)) return;
    this.marked.add(place);
    const [tip, base] = up ? [-3, 3] : [this.height + 3, this.height - 3];
    context.beginPath();
    if (Number.isNaN(value)) {
      for (const side of [-3, 3]) {
        context.moveTo(x - side, tip);
        context.lineTo(x + side, base);
      }
    } else {
      context.moveTo(x, tip);
      context.lineTo(x - 3.5, base);
      context.lineTo(x + 3.5, base);
      context.closePath();
      if (!Number.isFinite(value)) context.fill();
    }
    context.stroke();
  }
}
