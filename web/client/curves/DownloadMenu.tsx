import { useSignal } from "@preact/signals";
import { request, save } from "../state/api";
import { Icon } from "../ui/Icon";
import { Popover } from "../ui/Popover";
import { queryOf, runNames, sourcesWith } from "./data/query";
import type { Scene } from "./plot/scene";
import { hideSuperseded, ignoreOutliers, optionsOf, tagsOf } from "./settings";

/** A figure's pixels for each of its SVG's: 300 to the inch at its natural size. */
const PNG_SCALE = 300 / 96;

async function csv(id: string): Promise<Blob> {
  const tags = tagsOf(id);
  return (await request("points", { tags, runs: sourcesWith(tags).flatMap(runNames) })).blob();
}

async function svg(id: string, scene: Scene): Promise<Blob> {
  const chart = queryOf(id);
  const sources = sourcesWith(chart.tags).map((source) => ({ ...source, runs: runNames(source) }));
  const look = {
    yLimits: ignoreOutliers.value ? [scene.y.min, scene.y.max] : optionsOf(id).y,
    hideSuperseded: hideSuperseded.value,
    utcOffset:
      -60 * new Date(scene.xUnit === "date" ? scene.x.min * 1000 : 0).getTimezoneOffset() || 0,
  };
  return (await request("figure", { chart, sources, look })).blob();
}

/** Drawn here, since the browser has fonts and a cluster's server may have none. */
async function png(id: string, scene: Scene): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(await svg(id, scene));
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

const FORMATS = [
  ["csv", "every point", csv],
  ["svg", "figure", svg],
  ["png", "figure", png],
] as const;

export function DownloadMenu({ id, scene }: { id: string; scene: Scene }) {
  const progress = useSignal("");
  const name = tagsOf(id)
    .join("+")
    .replace(/[^\p{L}\p{N}+.-]+/gu, "_")
    .slice(0, 100);
  return (
    <Popover class="icon-button" label="Download" face={<Icon name="download" />}>
      {(close) => (
        <>
          {FORMATS.map(([extension, note, make]) => (
            <button
              key={extension}
              type="button"
              class="menu-item"
              onClick={async () => {
                progress.value = "Preparing…";
                try {
                  save(`${name}.${extension}`, await make(id, scene));
                  progress.value = "";
                  close();
                } catch (error) {
                  progress.value = `Failed: ${error instanceof Error ? error.message : error}`;
                }
              }}
            >
              {extension.toUpperCase()} <span class="muted">{note}</span>
            </button>
          ))}
          {progress.value && <output class="menu-item muted">{progress.value}</output>}
        </>
      )}
    </Popover>
  );
}
