/** Saves the drawing as it is shown: with the page's theme, the selection and any trace. */
import { fittingScale, rasterise } from "../ui/rasterise";
import type { DownloadOption } from "../ui/SaveMenu";
import { addFamilyLegend } from "./overlay/legend";

const PNG_SCALE = 2;
/** At a smaller scale than this, no label could be read. */
const MIN_PNG_SCALE = 0.4;

const shown = () => document.querySelector<SVGSVGElement>(".graph-canvas svg");

/** The page's CSS rules for the drawing, with the theme's colours filled in. */
function themeRules(): string {
  const theme = getComputedStyle(document.documentElement);
  return [...document.styleSheets]
    .flatMap((sheet) => (sheet.href?.startsWith(location.origin) ? [...sheet.cssRules] : []))
    .map((rule) => rule.cssText)
    .filter((rule) => rule.startsWith("svg.scopeboard-graph"))
    .join("\n")
    .replace(/var\((--[\w-]+)\)/g, (_, name) => theme.getPropertyValue(name));
}

async function standalone(): Promise<Blob> {
  const svg = shown()?.cloneNode(true) as SVGSVGElement | undefined;
  if (!svg) throw new Error("nothing is drawn");
  addFamilyLegend(svg);
  svg.querySelector("style")?.append(themeRules());
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

/** A browser limits the size of a PNG, so a large drawing is reduced, and a huge one is refused. */
function png(): DownloadOption {
  const { width = 1, height = 1 } = shown()?.viewBox.baseVal ?? {};
  const scale = fittingScale(width, height, PNG_SCALE);
  const isRefused = scale < MIN_PNG_SCALE;
  const size = scale < 1 ? `reduced to ${Math.floor(100 * scale)}%` : "as shown";
  const make = async () => {
    if (isRefused) throw new Error("too large for a PNG. Save an SVG, or close some scopes");
    return rasterise(await standalone(), PNG_SCALE);
  };
  return { file: "graph.png", note: isRefused ? "too large" : size, make };
}

export function drawingDownloads(): DownloadOption[] {
  return [{ file: "graph.svg", note: "as shown", make: standalone }, png()];
}
