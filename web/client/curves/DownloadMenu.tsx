import { fetchFile } from "../api/client";
import type { Source } from "../runs/groups";
import { rasterise } from "../ui/rasterise";
import { SaveMenu } from "../ui/SaveMenu";
import { queryOf, runIds } from "./data/query";
import { addToFigure } from "./panels";
import type { Scene } from "./plot/scene";
import { hideSuperseded, ignoreOutliers, optionsOf, tagsOf } from "./settings";

/** Scales a figure's SVG to 300 dpi. */
const PNG_SCALE = 300 / 96;

interface Props {
  id: string;
  scene: Scene;
  sources: readonly Source[];
}

async function csv({ id, sources }: Props): Promise<Blob> {
  const { tags, aliases, combine } = queryOf(id);
  return fetchFile("points", { tags, aliases, combine, sources: sources.map(runIds) }, [
    "text/csv",
  ]);
}

async function svg({ id, scene, ...props }: Props): Promise<Blob> {
  // The server chooses the number of columns for a figure.
  const chart = { ...queryOf(id), columns: 0 };
  const sources = props.sources.map((source) => ({ ...source, runs: runIds(source) }));
  const look = {
    yLimits: ignoreOutliers.value ? ([scene.y.min, scene.y.max] as const) : optionsOf(id).y,
    fitMost: scene.dwarfing.length > 0 && !optionsOf(id).showsAll,
    hideSuperseded: hideSuperseded.value,
    utcOffset:
      -60 * new Date(scene.xUnit === "date" ? scene.x.min * 1000 : 0).getTimezoneOffset() || 0,
  };
  return fetchFile("figure", { chart, sources, look }, ["image/svg"]);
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
  const options = () =>
    FORMATS.map(([extension, note, make]) => ({
      file: `${name}.${extension}`,
      note,
      make: () => make(props),
    }));
  return (
    <SaveMenu label="Download" options={options}>
      <button type="button" class="menu-item" onClick={() => addToFigure(props.id)}>
        PDF <span class="muted">add to a figure for a paper…</span>
      </button>
    </SaveMenu>
  );
}
