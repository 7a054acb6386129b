/** Reads what a chart has really drawn: its pixels, and the text on its canvas. */
import { expect, type Locator, type Page } from "@playwright/test";
import { doubleClick } from "./actions";

interface Text {
  text: string;
  x: number;
  y: number;
  align: string;
}

type Recorded = HTMLCanvasElement & { texts?: Text[] };

/** Runs in the page, before its own script. */
export function recordCanvasText(): void {
  const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.clearRect = function (...args) {
    (this.canvas as Recorded).texts = [];
    clearRect.apply(this, args);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    (this.canvas as Recorded).texts?.push({ text, x, y, align: this.textAlign });
    fillText.call(this, text, x, y);
  };
}

/** A connected region of coloured pixels. Positions run from 0 to 1, rightwards and upwards. */
export interface Region {
  left: number;
  right: number;
  bottom: number;
  top: number;
  pixels: number;
}

interface Search {
  /** As `#rrggbb`. The default is any colour except grey. */
  color?: string;
  /** From 0 to 1. The default finds faint lines too. */
  opacity?: number;
}

/** Runs in the page, on the plot's overlay. */
function findRegions(over: Element, { color, opacity = 0.08 }: Search): Region[] {
  const canvas = over.parentElement?.querySelector("canvas") as HTMLCanvasElement;
  const { width, height } = canvas;
  const copy = new OffscreenCanvas(width, height).getContext("2d");
  copy?.drawImage(canvas, 0, 0);
  const data = copy?.getImageData(0, 0, width, height).data ?? new Uint8ClampedArray();
  const wanted = color?.match(/\w\w/g)?.map((pair) => Number.parseInt(pair, 16));
  const coloured = new Set<number>();
  for (let at = 0; at < width * height; at++) {
    if ((data[4 * at + 3] ?? 0) < 255 * opacity) continue;
    const rgb = [...data.subarray(4 * at, 4 * at + 3)];
    const near = wanted?.every((channel, i) => Math.abs(channel - (rgb[i] ?? 0)) < 24);
    // Over a grid line, a faint stroke is opaque but pale.
    if (near ?? Math.max(...rgb) - Math.min(...rgb) > Math.max(34, 130 * opacity)) coloured.add(at);
  }
  const [plot, whole] = [over.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const regions: Region[] = [];
  for (const seed of coloured) {
    const region = { left: 9, right: -9, bottom: 9, top: -9, pixels: 0 };
    const pending = [seed];
    for (let at = pending.pop(); at !== undefined; at = pending.pop()) {
      if (!coloured.delete(at)) continue;
      const x = (whole.left + (at % width) + 0.5 - plot.left) / plot.width;
      const y = (plot.bottom - whole.top - Math.floor(at / width) - 0.5) / plot.height;
      [region.left, region.right] = [Math.min(region.left, x), Math.max(region.right, x)];
      [region.bottom, region.top] = [Math.min(region.bottom, y), Math.max(region.top, y)];
      region.pixels++;
      // Pixels up to two apart count as connected, so that a grid line does not split a region.
      for (let i = 0; i < 25; i++) pending.push(at + (i % 5) - 2 + (Math.floor(i / 5) - 2) * width);
    }
    regions.push(region);
  }
  return regions.sort((a, b) => a.left - b.left);
}

export class Chart {
  readonly card: Locator;
  readonly plot: Locator;
  readonly notes: Locator;
  /** The entries of the legend. */
  readonly legend: Locator;

  constructor(
    private readonly page: Page,
    title: string,
  ) {
    this.card = page.getByRole("article", { name: title, exact: true }).first();
    this.plot = this.card.locator(".u-over");
    this.notes = this.card.locator("footer");
    this.legend = this.card.locator(".legend-entry");
  }

  /** The tick labels of an axis, from its low end up. */
  labels(axis: "x" | "y"): Promise<string[]> {
    return this.card
      .locator("canvas")
      .evaluate(
        (canvas: Recorded, align) =>
          (canvas.texts ?? [])
            .filter((text) => text.align === align && text.text)
            .map(({ text }) => text),
        axis === "x" ? "center" : "right",
      );
  }

  /** The coloured regions, from left to right. */
  regions(search: Search = {}): Promise<Region[]> {
    return this.plot.evaluate(findRegions, search);
  }

  /** The highest or rightmost position at which anything is drawn. */
  async reach(side: "top" | "right", search: Search = {}): Promise<number> {
    return Math.max(...(await this.regions(search)).map((region) => region[side]));
  }

  /** Waits until anything, or anything of this colour, is drawn. */
  async drawn(color?: string): Promise<this> {
    await expect
      .poll(async () => (await this.regions(color ? { color } : {})).length)
      .toBeGreaterThan(0);
    return this;
  }

  /** Moves the mouse to a position in the plot, and returns its place in the window. */
  async point(x: number, y = 0.5): Promise<[number, number]> {
    await this.plot.scrollIntoViewIfNeeded();
    const box = await this.plot.boundingBox();
    if (!box) throw new Error("the chart is not on screen");
    const pixel: [number, number] = [box.x + x * box.width, box.y + (1 - y) * box.height];
    await this.page.mouse.move(...pixel, { steps: 2 });
    return pixel;
  }

  async doubleClick(): Promise<void> {
    await doubleClick(this.page, ...(await this.point(0.5)));
  }

  async drag(from: number, to: number): Promise<void> {
    await this.point(from);
    await this.page.mouse.down();
    await this.point(to);
    await this.page.mouse.up();
  }

  /** The tooltip's rows, keyed by column name. The nearest row is marked. */
  async read(x: number, y = 0.5): Promise<Record<string, string>[]> {
    await this.point(x, y);
    return this.page.locator(".tooltip tbody tr").evaluateAll((rows) =>
      rows.map((row) => ({
        ...Object.fromEntries(
          [...row.children].map((cell) => [
            cell.getAttribute("data-column") ?? "name",
            cell.textContent.trim(),
          ]),
        ),
        ...(row.ariaCurrent === "true" && { nearest: "yes" }),
      })),
    );
  }

  async press(button: string): Promise<void> {
    await this.card.locator("h3").first().hover();
    await this.card.getByRole("button", { name: button, exact: true }).click();
  }
}

/** The colour that the run list shows for a run or group. */
export function colorOf(page: Page, name: string): Promise<string> {
  return page.getByLabel(`Colour of ${name}`, { exact: true }).inputValue();
}
