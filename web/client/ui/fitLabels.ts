/** Cuts a few names to a width in pixels, in the page's font. */
import { columnsOf, shorten } from "./labels";

/** How many of the names that are not shown are read, to learn which parts of a name vary. */
const SAMPLE = 40;

let context: CanvasRenderingContext2D | null | undefined;
let family: string | undefined;

/** `font` is a weight and a size, such as `600 12px`. */
export function textWidth(text: string, font: string): number {
  context ??= document.createElement("canvas").getContext("2d");
  family ??= getComputedStyle(document.body).fontFamily;
  if (!context) return 0;
  context.font = `${font} ${family}`;
  // Digits may be set in columns, and then each is as wide as a zero.
  return Math.ceil(context.measureText(text.replace(/\d/g, "0")).width);
}

/** A label for each of `shown`, which keeps the parts in which it differs from the rest of `all`. */
export function fitLabels(
  shown: readonly string[],
  all: readonly string[],
  width: number,
  font: string,
): string[] {
  const stride = Math.ceil(all.length / SAMPLE);
  const names = [...shown, ...all.filter((_, index) => index % stride === 0)];
  let labels = [...shown];
  for (let columns = Infinity; columns > 1; ) {
    const fitting = labels.map((label) => {
      const own = textWidth(label, font);
      return own > width ? Math.floor((columnsOf(label) * width) / own) : Infinity;
    });
    if (fitting.every((own) => own === Infinity)) break;
    columns = Math.min(columns - 1, ...fitting);
    labels = shorten(names, columns).slice(0, shown.length);
  }
  return labels;
}
