import { useComputed, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { theme } from "../ui/theme";
import { inPixels } from "../ui/useSize";
import { alignPoint, camera, canvasSize, centre, graphSize, toGraph } from "./camera";
import { drawing, selected } from "./state";

const MAX_SIZE = { width: 170, height: 190 };
/** In a narrow window the minimap lies in a margin beside the canvas; see `graph.css`. */
const NARROW_WINDOW = "(max-width: 1050px)";
const WIDTH_IN_MARGIN = 56;
/** The minimap of a very thin graph is stretched to this size, so that it stays usable. */
const MIN_SIDE = 28;

function mapSize() {
  const { width, height } = graphSize.value;
  const inMargin = canvasSize.value.width > 0 && matchMedia(NARROW_WINDOW).matches;
  const scale = Math.min(
    (inMargin ? WIDTH_IN_MARGIN : MAX_SIZE.width) / width,
    MAX_SIZE.height / height,
  );
  return { width: Math.max(width * scale, MIN_SIDE), height: Math.max(height * scale, MIN_SIDE) };
}

function paint(map: HTMLCanvasElement): void {
  const { width, height } = mapSize();
  map.width = width * devicePixelRatio;
  map.height = height * devicePixelRatio;
  const context = map.getContext("2d");
  if (!context) return;
  const [sx, sy] = [map.width / graphSize.value.width, map.height / graphSize.value.height];
  const [foreground, accent] =
    theme.value === "dark" ? ["#9ba4b1", "#6cb0f7"] : ["#5c6573", "#1668c1"];
  for (const node of drawing.value?.nodes ?? []) {
    const isSelected = node.id === selected.value;
    const minSide = isSelected ? 4 : 0.7;
    context.fillStyle = isSelected ? accent : foreground;
    context.globalAlpha = node.open ? 0.1 : 0.7;
    context.fillRect(
      node.x * sx,
      node.y * sy,
      Math.max(node.width * sx, minSide),
      Math.max(node.height * sy, minSide),
    );
  }
}

/** The fractions of the graph that are off the screen: top, right, bottom and left. */
function viewport() {
  const { width, height } = graphSize.value;
  const from = toGraph({ x: 0, y: 0 }, camera.value);
  const to = toGraph({ x: canvasSize.value.width, y: canvasSize.value.height });
  const clamp = (fraction: number) => Math.min(Math.max(fraction, 0), 1);
  return [from.y / height, 1 - to.x / width, 1 - to.y / height, from.x / width].map(clamp);
}

function moveTo(event: PointerEvent & { currentTarget: HTMLElement }): void {
  if (event.buttons !== 1) return;
  event.currentTarget.setPointerCapture(event.pointerId);
  const map = event.currentTarget.getBoundingClientRect();
  const x = ((event.clientX - map.left) / map.width) * graphSize.value.width;
  alignPoint({ x, y: ((event.clientY - map.top) / map.height) * graphSize.value.height }, centre());
}

function Viewport() {
  return (
    <div
      style={{
        inset: viewport()
          .map((fraction) => `${100 * fraction}%`)
          .join(" "),
      }}
    />
  );
}

/** A thumbnail of the graph, shown while part of the graph is off the screen. */
export function Minimap() {
  const map = useRef<HTMLCanvasElement>(null);
  useSignalEffect(() => {
    if (map.current) paint(map.current);
  });
  const isNeeded = useComputed(() => drawing.value && viewport().some((cut) => cut > 0)).value;
  return (
    <div
      class="graph-minimap"
      hidden={!isNeeded}
      style={inPixels(mapSize())}
      onPointerDown={moveTo}
      onPointerMove={moveTo}
    >
      <canvas ref={map} />
      <Viewport />
    </div>
  );
}
