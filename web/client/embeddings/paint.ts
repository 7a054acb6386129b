/** Paints every point. Many are written as pixels, which is fast without a GPU. */
import { themeValue } from "../ui/canvas";
import type { Size } from "../ui/useSize";
import { type Coloring, css } from "./labels";
import { cornerOf, type Sprite } from "./useEmbedding";

export interface Scene {
  coloring: Coloring;
  sprite?: Sprite;
  names?: readonly string[];
  /** The points that stand out, the most important first. If it is set, the others are faint. */
  emphasised?: readonly number[];
  chosen: number;
}

/** With more points in view than these, there are no thumbnails, no circles, and no names. */
const [MAX_THUMBNAILS, MAX_CIRCLES, MAX_NAMED] = [2000, 3000, 300];
const [MAX_NAMES, MAX_NAME_CHARS] = [60, 32];
const FAINT = 0.16;

/** Returns the radius of a point. */
export function paint(
  context: CanvasRenderingContext2D,
  size: Size,
  positions: Float32Array,
  scene: Scene,
): number {
  const isInView = (point: number) => {
    const x = positions[2 * point] ?? NaN;
    const y = positions[2 * point + 1] ?? NaN;
    return x > -20 && y > -20 && x < size.width + 20 && y < size.height + 20;
  };
  const all = new Uint32Array(positions.length / 2);
  let count = 0;
  for (let point = 0; point < all.length; point++) if (isInView(point)) all[count++] = point;
  const [visible, emphasised] = [all.subarray(0, count), scene.emphasised?.filter(isInView)];
  const spacing = Math.sqrt((size.width * size.height) / count);
  const sprite = count <= MAX_THUMBNAILS ? scene.sprite : undefined;
  const radius = sprite
    ? Math.max(7, Math.min(spacing / 3.5, 24))
    : Math.max(1, Math.min(spacing / 7, 5));
  const opacity = emphasised ? FAINT : 1;

  const painter = new Painter(context, positions, scene);
  if (count > MAX_CIRCLES) {
    const image = context.createImageData(context.canvas.width, context.canvas.height);
    painter.pixels(image, visible, radius, opacity);
    if (emphasised && emphasised.length > MAX_CIRCLES) painter.pixels(image, emphasised, radius, 1);
    context.putImageData(image, 0, 0);
  } else painter.shapes(visible, radius, opacity, sprite);
  if (emphasised && emphasised.length <= MAX_CIRCLES)
    painter.shapes(
      emphasised.toReversed(),
      Math.max(radius, emphasised.length > MAX_NAMED ? 0 : 3.5),
      1,
      sprite,
    );
  if (isInView(scene.chosen))
    painter.ring(scene.chosen, (sprite ? 1.4 * radius : Math.max(radius, 3.5)) + 3);
  const named = emphasised ?? [...visible.subarray(0, MAX_NAMED + 1)];
  if (!sprite && named.length <= MAX_NAMED) painter.names(named, Math.max(radius, 3.5) + 4, size);
  return radius;
}

class Painter {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly positions: Float32Array,
    private readonly scene: Scene,
  ) {}

  private place(point: number): [number, number] {
    return [this.positions[2 * point] ?? 0, this.positions[2 * point + 1] ?? 0];
  }

  pixels(
    { data, width, height }: ImageData,
    points: ArrayLike<number>,
    radius: number,
    opacity: number,
  ): void {
    const {
      positions,
      scene: {
        coloring: { palette, indexes },
      },
    } = this;
    const [pixels, ratio, alpha] = [
      new Uint32Array(data.buffer),
      devicePixelRatio,
      (255 * opacity) << 24,
    ];
    const colors = Uint32Array.from(
      palette,
      (rgb) => alpha | ((rgb & 255) << 16) | (rgb & 0xff00) | (rgb >> 16),
    );
    // The offsets of the pixels in a disc, from the top left of its square.
    const side = Math.max(2, Math.round(2 * radius * ratio));
    const offCenter = (at: number) =>
      Math.hypot((at % side) - (side - 1) / 2, Math.floor(at / side) - (side - 1) / 2);
    const disc = Int32Array.from(Array(side * side).keys())
      .filter((at) => offCenter(at) <= side / 2)
      .map((at) => Math.floor(at / side) * width + (at % side));
    for (let index = 0; index < points.length; index++) {
      const point = points[index] ?? 0;
      const left = Math.round((positions[2 * point] ?? 0) * ratio - side / 2);
      const top = Math.round((positions[2 * point + 1] ?? 0) * ratio - side / 2);
      if (left < 0 || top < 0 || left + side > width || top + side > height) continue;
      const color = colors[indexes[point] ?? 0] ?? 0;
      for (let at = 0; at < disc.length; at++) pixels[top * width + left + (disc[at] ?? 0)] = color;
    }
  }

  /** Circles, or thumbnails in a frame of the point's colour. */
  shapes(
    points: Iterable<number>,
    radius: number,
    opacity: number,
    sprite: Sprite | undefined,
  ): void {
    const {
      context,
      scene: { coloring },
    } = this;
    context.globalAlpha = sprite ? opacity : 0.88 * opacity;
    for (const point of points) {
      const [x, y] = this.place(point);
      context.fillStyle = css(coloring.palette[coloring.indexes[point] ?? 0] ?? 0);
      if (!sprite) {
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.fill();
        continue;
      }
      const scale = (2 * radius - 4) / Math.max(sprite.width, sprite.height);
      const [width, height] = [sprite.width * scale, sprite.height * scale];
      context.imageSmoothingEnabled = scale < 1;
      context.fillRect(x - width / 2 - 2, y - height / 2 - 2, width + 4, height + 4);
      context.drawImage(
        sprite.image,
        ...cornerOf(sprite, point),
        sprite.width,
        sprite.height,
        x - width / 2,
        y - height / 2,
        width,
        height,
      );
    }
    context.globalAlpha = 1;
  }

  ring(point: number, radius: number): void {
    Object.assign(this.context, { strokeStyle: themeValue("text"), lineWidth: 2 });
    this.context.beginPath();
    this.context.arc(...this.place(point), radius, 0, 2 * Math.PI);
    this.context.stroke();
  }

  /** A name that would cover an earlier one is left out. */
  names(points: readonly number[], gap: number, size: Size): void {
    const {
      context,
      scene: { names },
    } = this;
    const [fillStyle, strokeStyle] = [themeValue("text"), themeValue("surface")];
    Object.assign(context, {
      fillStyle,
      strokeStyle,
      lineWidth: 3,
      lineJoin: "round",
      font: `11px ${themeValue("font")}`,
    });
    const taken: { left: number; right: number; y: number }[] = [];
    for (const point of points) {
      const [name = "", [x, y]] = [names?.[point], this.place(point)];
      const text = name.length > MAX_NAME_CHARS ? `${name.slice(0, MAX_NAME_CHARS - 1)}…` : name;
      const { width } = context.measureText(text);
      const left = x + gap + width < size.width ? x + gap : x - gap - width;
      const covers = (other: (typeof taken)[0]) =>
        Math.abs(other.y - y) < 13 && left < other.right + 4 && other.left < left + width + 4;
      if (taken.length >= MAX_NAMES || taken.some(covers)) continue;
      taken.push({ left, right: left + width, y });
      context.strokeText(text, left, y + 4);
      context.fillText(text, left, y + 4);
    }
  }
}
