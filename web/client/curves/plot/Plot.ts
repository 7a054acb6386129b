/**
 * Wraps one uPlot, which lays out and draws the axes, the cursor and the drag selection.
 *
 * uPlot's scales are fixed at 0 to 1, since its arithmetic fails on ranges such as 1e-30. Runs
 * share no x values, so the lines are not uPlot series. They are painted in time slices onto a back
 * buffer, which is then copied in. Until a new bitmap is ready, the old bitmap is stretched to the
 * new axes, so that panning never waits.
 */
import "uplot/dist/uPlot.min.css";
import type uPlot from "uplot";
import { positioner } from "../../ui/axis/scale";
import { type Tick, ticksFor } from "../../ui/axis/ticks";
import type { Line } from "../data/lines";
import { OVERFLOW, Painter } from "./paint";
import type { Scene } from "./scene";
import { runInSlices } from "./slices";

/** uPlot uses `Intl` as it loads, so it is bundled to load when the first chart needs it. */
declare const require: (name: "uplot") => typeof uPlot;

const FONT_SIZE = 11;
/** The width of the widest digit in a tick label. */
const CHAR_WIDTH = 6.6;
const [TOP, RIGHT, BOTTOM] = [8, 18, 24];
/** The browser defers rasterising until pixels are read, so read a pixel after this many points. */
const FLUSH_POINTS = 3000;

interface Layout {
  scene: Scene;
  width: number;
  height: number;
  xTicks: Tick[];
  yTicks: Tick[];
  /** The width of the y axis's labels. */
  left: number;
}

function labelWidth(ticks: Tick[]): number {
  const length = ({ label }: Tick) => label.length - (label.match(/[,.: ]/g)?.length ?? 0) / 2;
  return CHAR_WIDTH * Math.max(0, ...ticks.map(length));
}

function layOut(scene: Scene, width: number, height: number): Layout {
  const yTicks = ticksFor(scene.y, Math.max(3, (height - TOP - BOTTOM) / 26));
  const left = Math.max(40, Math.ceil(labelWidth(yTicks)) + 14);
  const plotWidth = width - left - RIGHT;
  let count = Math.max(2, plotWidth / 52);
  let xTicks = ticksFor(scene.x, count, scene.xUnit);
  while (count > 1.5 && xTicks.length * (labelWidth(xTicks) + 14) > plotWidth + 40) {
    count /= 1.4;
    xTicks = ticksFor(scene.x, count, scene.xUnit);
  }
  // Omit a label that the canvas's edge would clip, but keep its grid line.
  const position = positioner(scene.x);
  const fits = (tick: Tick) =>
    (1 - position(tick.value)) * plotWidth + RIGHT >= labelWidth([tick]) / 2;
  xTicks = xTicks.map((tick) => (fits(tick) ? tick : { ...tick, label: "" }));
  return { scene, width, height, xTicks, yTicks, left };
}

export class Plot {
  private chart: uPlot | undefined;
  private shown: Layout | undefined;
  private next: Layout | undefined;
  private bitmap: { canvas: HTMLCanvasElement; scene: Scene } | undefined;
  private backBuffer: HTMLCanvasElement | undefined;
  private cancel: (() => void) | undefined;
  private emphasis: { lines: readonly Line[]; dim: boolean } = { lines: [], dim: false };

  /** `onSelect` gets the positions between which the user dragged. */
  constructor(
    private readonly host: HTMLElement,
    private readonly onSelect: (from: number, to: number) => void,
  ) {}

  /** The plot area without its axes, in window coordinates. */
  get area(): DOMRect | undefined {
    return this.chart?.over.getBoundingClientRect();
  }

  show(scene: Scene, width: number, height: number): void {
    this.next = layOut(scene, width, height);
    if (!this.cancel) this.cancel = runInSlices(this.work());
  }

  /** Moves the axes at once, before the lines are repainted. */
  preview(scene: Scene): void {
    if (this.shown) this.applyLayout(layOut(scene, this.shown.width, this.shown.height));
  }

  emphasise(lines: readonly Line[], dim: boolean): void {
    const before = this.emphasis.lines;
    if (lines.length === before.length && lines.every((line, i) => line === before[i])) return;
    this.emphasis = { lines, dim };
    this.chart?.redraw(false);
  }

  /** Shows the cursor line at a position, or hides it. */
  setCursor(position: number | null): void {
    const width = (this.chart?.bbox.width ?? 0) / devicePixelRatio;
    const hidden = position === null || !(position >= 0 && position <= 1);
    this.chart?.setCursor(
      hidden ? { left: -10, top: -10 } : { left: position * width, top: 1 },
      false,
    );
  }

  destroy(): void {
    this.cancel?.();
    this.chart?.destroy();
  }

  /** Finishes each paint before it starts the newest, so that live data cannot starve it. */
  private *work(): Generator<void> {
    const layout = this.next;
    this.next = undefined;
    try {
      if (layout) yield* this.paint(layout);
    } finally {
      this.cancel = this.next && runInSlices(this.work());
    }
  }

  private *paint(layout: Layout): Generator<void> {
    const { scene } = layout;
    const [width, height] = [layout.width - layout.left - RIGHT, layout.height - TOP - BOTTOM];
    const canvas = this.backBuffer ?? document.createElement("canvas");
    const context = canvas.getContext("2d", { willReadFrequently: true });
    if (!context || width < 1 || height < 1) return;
    canvas.width = Math.round((width + 2 * OVERFLOW) * devicePixelRatio);
    canvas.height = Math.round((height + 2 * OVERFLOW) * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(OVERFLOW, OVERFLOW);
    let unflushed = 0;
    for (const points of new Painter(context, scene, width, height).paint()) {
      unflushed += points + 20;
      if (unflushed < FLUSH_POINTS) continue;
      unflushed = 0;
      context.getImageData(0, 0, 1, 1);
      yield;
    }
    this.backBuffer = this.bitmap?.canvas;
    this.bitmap = { canvas, scene };
    this.applyLayout(this.next ?? layout);
  }

  private applyLayout(layout: Layout): void {
    this.shown = layout;
    const { width, height } = layout;
    if (!this.chart) this.chart = this.create(width, height);
    else if (width !== this.chart.width || height !== this.chart.height)
      this.chart.setSize({ width, height });
    else this.chart.redraw(false, true);
  }

  private create(width: number, height: number): uPlot {
    const color = (name: string) => () => getComputedStyle(this.host).getPropertyValue(name);
    const axis = (name: "x" | "y"): uPlot.Axis => {
      const ticks = () => this.shown?.[`${name}Ticks`] ?? [];
      return {
        font: `${FONT_SIZE}px ${color("--font")()}`,
        stroke: color("--muted"),
        grid: { stroke: color("--grid"), width: 1 },
        ticks: { show: false },
        gap: 7,
        space: 1,
        size: () => (name === "x" ? BOTTOM : (this.shown?.left ?? 0)),
        splits: () =>
          ticks().map(({ value }) => (this.shown ? positioner(this.shown.scene[name])(value) : 0)),
        values: () => ticks().map(({ label }) => label),
      };
    };
    const options: uPlot.Options = {
      width,
      height,
      padding: [TOP, RIGHT, 0, 0],
      legend: { show: false },
      scales: { x: { time: false, range: [0, 1] }, y: { range: [0, 1] } },
      series: [{}, { show: false }],
      axes: [axis("x"), axis("y")],
      cursor: {
        y: false,
        points: { show: false },
        drag: { x: true, y: false, setScale: false, dist: 4 },
        bind: {
          dblclick: () => null,
          mousedown: (_chart, _target, handle) => (event) =>
            event.button === 0 && !event.shiftKey ? handle(event) : null,
        },
      },
      hooks: {
        draw: [(chart) => this.drawBitmap(chart)],
        setSelect: [(chart) => this.select(chart)],
      },
    };
    const UPlot = require("uplot");
    return new UPlot(
      options,
      [
        [0, 1],
        [null, null],
      ],
      this.host,
    );
  }

  private select(chart: uPlot): void {
    const { left, width } = chart.select;
    const whole = chart.bbox.width / devicePixelRatio;
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width >= 4) this.onSelect(left / whole, (left + width) / whole);
  }

  private drawBitmap({ ctx: context, bbox }: uPlot): void {
    if (!this.bitmap || !this.shown) return;
    const { scene } = this.shown;
    const [width, height] = [bbox.width / devicePixelRatio, bbox.height / devicePixelRatio];
    const [x, y, old] = [positioner(scene.x), positioner(scene.y), this.bitmap.scene];
    const [left, right] = [x(old.x.min) * width - OVERFLOW, x(old.x.max) * width + OVERFLOW];
    const [top, bottom] = [
      (1 - y(old.y.max)) * height - OVERFLOW,
      (1 - y(old.y.min)) * height + OVERFLOW,
    ];
    const { lines, dim } = this.emphasis;
    context.save();
    context.translate(bbox.left, bbox.top);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.beginPath();
    context.rect(-OVERFLOW, -OVERFLOW, width + 2 * OVERFLOW, height + 2 * OVERFLOW);
    context.clip();
    context.globalAlpha = dim && lines.length > 0 ? 0.25 : 1;
    context.drawImage(this.bitmap.canvas, left, top, right - left, bottom - top);
    const painter = new Painter(context, scene, width, height);
    for (const line of lines) painter.emphasise(line);
    context.restore();
  }
}
