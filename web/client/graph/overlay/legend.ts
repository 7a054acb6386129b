/** The legend of a family's colours in a saved drawing. In the page, the bar above the graph has it. */
import { formatStep, formatValue } from "../../ui/format";
import { drawing } from "../state";
import { FULL_SHADE, make } from "./decorate";
import { colouringFamily, family, familyName, familyScale, stepIndex } from "./family";

const [MARGIN, PITCH, SWATCH] = [12, 17, 24];
/** Enough for a character of the footer's font. */
const CHARACTER_WIDTH = 7;
const STRENGTHS = [1, 0.75, 0.5, 0.25, 0];

/** Replaces the server's legend, and keeps its notes. Does nothing unless a family gives the colours. */
export function addFamilyLegend(svg: SVGSVGElement): void {
  if (colouringFamily.value === undefined || !family.value || !drawing.value) return;
  const { min, max, log } = familyScale.value;
  const step = formatStep(family.value.steps[stepIndex.value] ?? "");
  const valueAt = (part: number) => (log ? min * (max / min) ** part : min + (max - min) * part);
  const title = `${familyName(colouringFamily.value)} at step ${step}${log ? ", logarithmic" : ""}`;
  const swatches = STRENGTHS.map((part) => ({
    text: formatValue(valueAt(part), 2),
    class: "shade",
    opacity: FULL_SHADE * part,
  }));
  if (svg.querySelector(".shade.broken"))
    swatches.push({ text: "NaN or infinite", class: "shade broken", opacity: FULL_SHADE });
  const notes = [...svg.querySelectorAll(".footer .note")];

  // A shade is translucent, so it gets the same ground as on a node.
  const face = document.querySelector(".graph-canvas .nodes .face:has(~ .shade)");
  const { fill, stroke } = face ? getComputedStyle(face) : { fill: "none", stroke: "none" };
  const top = drawing.value.size[1];
  const baseline = (line: number) => top + 12 + PITCH * line;
  const rows = swatches.flatMap(({ text, opacity, class: shade }, index) => {
    const y = baseline(index + 1);
    const box = { y: y - 10, width: 16, height: 12, rx: 3 };
    return [
      make("rect", { ...box, fill, stroke }),
      make("rect", { ...box, class: shade, "fill-opacity": opacity }),
      make("text", { x: SWATCH, y }, text),
    ];
  });
  for (const [index, note] of notes.entries())
    note.setAttribute("y", String(baseline(swatches.length + 1 + index)));
  const heading = make("text", { class: "heading", y: baseline(0) }, title);
  const group = { class: "family-legend", transform: `translate(${MARGIN})`, "font-size": 11 };
  const legend = make("g", group, heading, ...rows, ...notes);
  svg.querySelector(".footer")?.remove();
  svg.append(legend);

  const width = Math.max(svg.viewBox.baseVal.width, title.length * CHARACTER_WIDTH + 2 * MARGIN);
  const height = top + PITCH * (1 + swatches.length + notes.length) + MARGIN;
  for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` }))
    svg.setAttribute(name, String(value));
}
