/** Adds a run's data to the drawing: sparklines, a family's colours, and the first op that was not finite. */
import { effect } from "@preact/signals";
import { positioner } from "../../ui/axis/scale";
import { formatValue } from "../../ui/format";
import type { Stage } from "../stage";
import { colouringFamily, familyByNode, familyScale, stepIndex } from "./family";
import { SPARK, sparklines } from "./sparklines";
import { nonFinite, visibleAt } from "./tags";

/** The opacity of a closed node with the highest value. */
export const FULL_SHADE = 0.8;

export function make(
  name: string,
  attributes: Record<string, string | number>,
  ...children: (Element | string)[]
) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

/** Runs `decorate` in an effect, and removes the elements that it returned before each new run. */
function layer(decorate: () => Element[]): () => void {
  return effect(() => {
    const added = decorate();
    return () => {
      for (const element of added) element.remove();
    };
  });
}

/** A sparkline sits on its node's upper right corner, where the layout leaves space. */
function addSparklines(stage: Stage): Element[] {
  return [...sparklines.value].flatMap(([id, { title, path }]) => {
    const drawn = stage.nodes.get(id);
    if (!drawn) return [];
    const badge = make(
      "g",
      { class: "sparkline", transform: `translate(${drawn.node.width - SPARK.width + 8} -8)` },
      make("title", {}, title),
      make("rect", { x: -4, y: -3, width: SPARK.width + 8, height: SPARK.height + 6, rx: 4 }),
      make("path", { d: path }),
    );
    return [drawn.element.appendChild(badge)];
  });
}

function addColours(stage: Stage): Element[] {
  stage.svg.classList.toggle("by-family", colouringFamily.value !== undefined);
  if (colouringFamily.value === undefined) return [];
  const position = positioner(familyScale.value);
  return [...familyByNode.value].flatMap(([id, means]) => {
    const [drawn, value] = [stage.nodes.get(id), means[stepIndex.value]];
    const face = drawn?.element.querySelector(".face");
    if (!drawn || !face || value == null) return [];
    const strength = Number.isFinite(value) ? Math.max(0, Math.min(position(value) || 0, 1)) : 1;
    const shade = face.cloneNode() as Element;
    shade.setAttribute("class", Number.isFinite(value) ? "shade" : "shade broken");
    shade.setAttribute(
      "fill-opacity",
      ((drawn.node.open ? 0.25 : FULL_SHADE) * strength).toFixed(3),
    );
    // The value takes the place of the node's second line.
    const detail = drawn.element.querySelector(".detail");
    const text = detail?.cloneNode() as Element | undefined;
    text?.classList.add("reading");
    text?.append(formatValue(value, 3));
    face.after(shade);
    if (text) detail?.before(text);
    return text ? [shade, text] : [shade];
  });
}

function addNonFiniteMarker(stage: Stage): Element[] {
  const drawn = nonFinite.value && stage.nodes.get(visibleAt(nonFinite.value) ?? "");
  if (!drawn) return [];
  const { width, height } = drawn.node;
  const marker = make(
    "g",
    { class: "first-non-finite" },
    make("title", {}, `${nonFinite.value?.op} first gave NaN or an infinity`),
    make("rect", { x: -3, y: -3, width: width + 6, height: height + 6, rx: 9 }),
    make("text", { x: width + 7, y: height + 8 }, "first not finite"),
  );
  return [drawn.element.appendChild(marker)];
}

/** Returns the function that stops this. */
export function decorate(stage: Stage): () => void {
  const stops = [addSparklines, addColours, addNonFiniteMarker].map((add) =>
    layer(() => add(stage)),
  );
  return () => {
    for (const stop of stops) stop();
  };
}
