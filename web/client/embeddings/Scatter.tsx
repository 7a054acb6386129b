import { effect } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { contextOf, onKeys, positionOf, useWheelZoom } from "../ui/canvas";
import { count } from "../ui/names";
import { theme } from "../ui/theme";
import { inPixels, useSize } from "../ui/useSize";
import { fitted, panned, placed, pointAt, pointsWithin, zoomed } from "./geometry";
import { paint, type Scene } from "./paint";
import { camera, FITTED } from "./settings";

type Position = [number, number];

const MOVE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 350;
const [MIN_DRAG, KEY_PAN] = [4, 60];

interface Props {
  points: Float32Array;
  scene: Scene;
  /** Whether dragging draws a lasso without Shift. */
  isLasso: boolean;
  /** -1 is a click beside every point. */
  onChoose(point: number): void;
  onLasso(points: number[]): void;
  tooltipOf(point: number): ComponentChildren;
}

/** Dragging pans, and the wheel zooms. Points glide to their places in a new layout. */
export function Scatter({ points, scene, isLasso, onChoose, onLasso, tooltipOf }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(box);
  const drawn = useRef({ positions: points, radius: 0 });
  const drag = useRef<{ from: Position; last: Position; hasMoved: boolean }>(null);
  const [outline, setOutline] = useState<Position[] | null>(null);
  const [pointed, setPointed] = useState<{ point: number; at: Position } | null>(null);

  const before = useRef<{ points: Float32Array; layout: Float32Array }>(null);
  const move = useMemo(() => {
    const [to, last] = [fitted(points, size), before.current];
    before.current = { points, layout: to };
    const glides = last && last.points !== points && last.points.length === points.length;
    return { from: glides ? last.layout : to, to, began: glides ? performance.now() : -Infinity };
  }, [points, size]);

  useEffect(() => {
    let frame = 0;
    const draw = () => {
      if (!canvas.current || size.width === 0) return;
      const time = Math.min(1, (performance.now() - move.began) / MOVE_MS);
      const positions = placed(move.from, move.to, time * (2 - time), camera.peek(), size);
      drawn.current = {
        positions,
        radius: paint(contextOf(canvas.current, size), size, positions, scene),
      };
      frame = time < 1 ? requestAnimationFrame(draw) : 0;
    };
    const stop = effect(() => {
      void [camera.value, theme.value];
      frame ||= requestAnimationFrame(draw);
    });
    return () => {
      stop();
      cancelAnimationFrame(frame);
    };
  }, [move, scene]);

  const pan = (right: number, down: number) =>
    (camera.value = panned(camera.peek(), size, right, down));
  const zoom = (factor: number, around?: Position) =>
    (camera.value = zoomed(camera.peek(), size, factor, around));
  useWheelZoom(box, (factor, position) => {
    zoom(factor, position);
    setPointed(null);
    return true;
  });
  const nearest = (at: Position) => pointAt(drawn.current.positions, at, drawn.current.radius + 6);
  const onPointerMove = (event: PointerEvent) => {
    const [at, current] = [positionOf(event), drag.current];
    if (!current) {
      const point = nearest(at);
      return setPointed(point < 0 ? null : { point, at });
    }
    const apart = ([x, y]: Position) => Math.hypot(at[0] - x, at[1] - y);
    current.hasMoved ||= apart(current.from) > MIN_DRAG;
    if (!current.hasMoved || (outline && apart(current.last) < MIN_DRAG)) return;
    if (outline) setOutline((earlier) => earlier && [...earlier, at]);
    else pan(at[0] - current.last[0], at[1] - current.last[1]);
    current.last = at;
  };
  const onPointerUp = (event: PointerEvent) => {
    if (drag.current?.hasMoved === false) onChoose(nearest(positionOf(event)));
    else if (outline) onLasso(pointsWithin(drawn.current.positions, outline));
  };
  const flips = (axis: 0 | 1, length: number) =>
    (pointed?.at[axis] ?? 0) > length / 2 ? "calc(-100% - 14px)" : "14px";
  return (
    <div
      ref={box}
      class={isLasso ? "embedding-plot lasso" : "embedding-plot"}
      role="application"
      aria-label={`A projection of ${count(points.length / 2, "point")}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys pan and zoom
      tabIndex={0}
      onPointerDown={(event) => {
        const at = positionOf(event);
        event.currentTarget.setPointerCapture(event.pointerId);
        drag.current = { from: at, last: at, hasMoved: false };
        setOutline(isLasso || event.shiftKey ? [at] : null);
        setPointed(null);
      }}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
      onLostPointerCapture={() => {
        drag.current = null;
        setOutline(null);
      }}
      onPointerLeave={() => setPointed(null)}
      onDblClick={() => (camera.value = FITTED)}
      onKeyDown={onKeys({
        ArrowLeft: () => pan(KEY_PAN, 0),
        ArrowRight: () => pan(-KEY_PAN, 0),
        ArrowUp: () => pan(0, KEY_PAN),
        ArrowDown: () => pan(0, -KEY_PAN),
        "+": () => zoom(1.5),
        "-": () => zoom(1 / 1.5),
        "0": () => (camera.value = FITTED),
        Escape: () => onChoose(-1),
      })}
    >
      <canvas ref={canvas} style={inPixels(size)} />
      {outline && (
        <svg {...size} aria-hidden="true">
          <polygon points={outline.join(" ")} />
        </svg>
      )}
      {pointed && (
        <div
          class="canvas-tooltip"
          role="tooltip"
          style={{
            left: `${pointed.at[0]}px`,
            top: `${pointed.at[1]}px`,
            translate: `${flips(0, size.width)} ${flips(1, size.height)}`,
          }}
        >
          {tooltipOf(pointed.point)}
        </div>
      )}
    </div>
  );
}
