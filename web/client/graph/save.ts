/** Saves the drawing as it is shown: with the page's theme, the selection and any trace. */
import { save } from "../state/api";

/** Browsers refuse a larger canvas, so a larger graph is scaled down. */
const MAX_SIDE = 16_000;
const MAX_PIXELS = 64e6;

/** The page's own rules for the drawing, with the theme's colours filled in. */
function themeRules(): string {
  const theme = getComputedStyle(document.documentElement);
  return [...document.styleSheets]
    .flatMap((sheet) => (sheet.href?.startsWith(location.origin) ? [...sheet.cssRules] : []))
    .map((rule) => rule.cssText)
    .filter((rule) => rule.startsWith("svg.scopeboard-graph"))
    .join("\n")
    .replace(/var\((--[\w-]+)\)/g, (_, name) => theme.getPropertyValue(name));
}

function standalone(shown: SVGSVGElement): Blob {
  const svg = shown.cloneNode(true) as SVGSVGElement;
  svg.querySelector("style")?.append(themeRules());
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

async function rasterise(svg: Blob): Promise<Blob | null> {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode();
  URL.revokeObjectURL(image.src);
  const { width, height } = image;
  const scale = Math.min(
    2,
    MAX_SIDE / Math.max(width, height),
    Math.sqrt(MAX_PIXELS / width / height),
  );
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(width * scale);
  canvas.height = Math.ceil(height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

export async function saveDrawing(format: "svg" | "png"): Promise<void> {
  const shown = document.querySelector<SVGSVGElement>(".graph-canvas svg");
  if (!shown) return;
  const file = format === "svg" ? standalone(shown) : await rasterise(standalone(shown));
  if (file) save(`graph.${format}`, file);
}
