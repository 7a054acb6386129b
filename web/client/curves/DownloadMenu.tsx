import type { Source } from "../runs/groups";
import { request } from "../state/api";
import { rasterise } from "../ui/rasterise";
import { SaveMenu } from "../ui/SaveMenu";
import { queryOf, runNames } from "./data/query";
import type { Scene } from "./plot/scene";
import { hideSuperseded, ignoreOutliers, optionsOf, tagsOf } from "./settings";

/** A figure's pixels for each of its SVG's: 300 to the inch at its natural size. */
const PNG_SCALE = 300 / 96;

interface Props {
  id: string;
  scene: Scene;
  sources: readonly Source[];
}

async function csv({ id, sources }: Props): Promise<Blob> {
  const tags = tagsOf(id);
  return (await request("points", { tags, runs: sources.flatMap(runNames) })).blob();
}

async function svg({ id, scene, ...props }: Props): Promise<Blob> {
  const chart = queryOf(id);
  const sources = props.sources.map((source) => ({ ...source, runs: runNames(source) }));
  const look = {
    yLimits: ignoreOutliers.value ? [scene.y.min, scene.y.max] : optionsOf(id).y,
    hideSuperseded: hideSuperseded.value,
    utcOffset:
      -60 * new Date(scene.xUnit === "date" ? scene.x.min * 1000 : 0).getTimezoneOffset() || 0,
  };
  return (await request("figure", { chart, sources, look })).blob();
}

async function png(props: Props): Promise<Blob> {
  return rasterise(await svg(props), PNG_SCALE);
}

const FORMATS = [
  ["csv", "every point", csv],
  ["svg", "figure", svg],
  ["png", "figure", png],
] as const;

export function DownloadMenu(props: Props) {
  const name = tagsOf(props.id)
    .join("+")
    .replace(/[^\p{L}\p{N}+.-]+/gu, "_")
    .slice(0, 100);
  const offers = () =>
    FORMATS.map(([extension, note, make]) => ({
      file: `${name}.${extension}`,
      note,
      make: () => make(props),
    }));
  return <SaveMenu label="Download" offers={offers} />;
}
