import { useSignal } from "@preact/signals";
import { fetchFile } from "../api/client";
import type { FigureFormat } from "../api/generated";
import { save } from "../ui/download";
import { messageOf } from "../ui/errors";
import { Icon } from "../ui/Icon";
import { rasterise } from "../ui/rasterise";
import { figureRequest } from "./request";
import { PIXELS_PER_INCH } from "./settings";

const TYPES = { pdf: "application/pdf", svg: "image/svg", png: "image/png" };
const PNG_DPI = 300;

function fetchFigure(format: FigureFormat): Promise<Blob> {
  return fetchFile("figure/file", { figure: figureRequest(), format }, [TYPES[format]]);
}

/** If the server lacks a font, the browser draws the PNG, since it may have one. */
export function Downloads({ serverLacksFont }: { serverLacksFont: boolean }) {
  const progress = useSignal("");
  const download = async (format: FigureFormat) => {
    progress.value = "Preparing…";
    try {
      const file =
        format === "png" && serverLacksFont
          ? rasterise(await fetchFigure("svg"), PNG_DPI / PIXELS_PER_INCH)
          : fetchFigure(format);
      save(`figure.${format}`, await file);
      progress.value = "";
    } catch (error) {
      progress.value = `Failed: ${messageOf(error)}`;
    }
  };
  return (
    <div class="control figure-downloads">
      <output class="muted">{progress.value}</output>
      {(["pdf", "svg", "png"] as const).map((format) => (
        <button
          key={format}
          type="button"
          class="button"
          aria-label={`Download ${format.toUpperCase()}`}
          onClick={() => download(format)}
        >
          <Icon name="download" />
          {format.toUpperCase()}
        </button>
      ))}
    </div>
  );
}
