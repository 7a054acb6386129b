import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { FigurePreview } from "../api/generated";
import { Switch } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { notesInCaption, PIXELS_PER_INCH } from "./settings";

const inches = (pixels: number) => +(pixels / PIXELS_PER_INCH).toFixed(2);

export function Preview({ preview }: { preview: FigurePreview }) {
  const { svg, width, height, notes, warnings, missingFont } = preview;
  const inGrey = useSignal(false);
  const url = useMemo(() => `data:image/svg+xml,${encodeURIComponent(svg)}`, [svg]);
  const problems = [
    ...warnings,
    ...(missingFont ? [`For the PDF, which the server draws: ${missingFont}`] : []),
  ];
  return (
    <div
      class="figure-sheet"
      style={{ "--width": `${width}px`, "--aspect": String(width / height) }}
    >
      <img class={inGrey.value ? "grey" : ""} src={url} alt="The figure" />
      <div class="figure-facts">
        <span class="muted">
          {inches(width)} × {inches(height)} in, with type of 7 to 9 pt
        </span>
        <Switch label="Preview in grey" on={inGrey} />
      </div>
      {notesInCaption.value && notes.length > 0 && (
        <p>
          <span class="muted">For the caption:</span> {notes.join(" ")}
        </p>
      )}
      {problems.map((problem) => (
        <p key={problem} class="figure-warning" role="status">
          <Icon name="warning" />
          <span>{problem}.</span>
        </p>
      ))}
    </div>
  );
}
