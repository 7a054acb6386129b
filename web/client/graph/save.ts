/** Saves the drawing as it is shown: with the page's theme, the selection and any trace. */
import { rasterise } from "../ui/rasterise";
import type { DownloadOption } from "../ui/SaveMenu";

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
  const svg = document.querySelector(".graph-canvas svg")?.cloneNode(true) as Element | undefined;
  if (!svg) throw new Error("nothing is drawn");
  svg.querySelector("style")?.append(themeRules());
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

export function drawingDownloads(): DownloadOption[] {
  return [
    { file: "graph.svg", note: "as shown", make: standalone },
    { file: "graph.png", note: "as shown", make: async () => rasterise(await standalone(), 2) },
  ];
}
