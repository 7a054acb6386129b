import { useEffect, useRef } from "preact/hooks";
import { contextOf, onKeys, useWheelZoom } from "../ui/canvas";
import { count } from "../ui/names";
import { inPixels, type Size } from "../ui/useSize";
import type { Bounds, Mesh, Vector } from "./mesh";
import { type Camera, render, scaleOf } from "./render";

/** Up to this many pixels, a still picture is drawn at twice its size, which smooths the edges. */
const MAX_SMOOTHED_PIXELS = 1_200_000;
const SETTLED_MS = 150;
const [RADIANS_PER_PIXEL, RADIANS_PER_KEY] = [0.01, 0.15];

interface Props {
  mesh: Mesh;
  bounds: Bounds;
  size: Size;
  /** As `#rrggbb`. */
  color: string;
  camera: Camera;
  /** Whether the wheel zooms without Ctrl. In the grid, it scrolls the page. */
  takesWheel: boolean;
  /** `null` resets the camera. */
  onMove(change: ((camera: Camera) => Partial<Camera>) | null): void;
}

/** Dragging orbits, and dragging with Shift or the right button pans. */
export function Viewport({ mesh, bounds, size, color, camera, takesWheel, onMove }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const last = useRef<PointerEvent>(null);
  useEffect(() => {
    const draw = (ratio: number) => {
      if (!canvas.current) return;
      const context = contextOf(canvas.current, size, ratio);
      const image = context.createImageData(canvas.current.width, canvas.current.height);
      const rgb = [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16)) as Vector;
      render(image, mesh, bounds, camera, rgb);
      context.putImageData(image, 0, 0);
    };
    const frame = requestAnimationFrame(() => draw(1));
    const canSmooth = size.width * size.height <= MAX_SMOOTHED_PIXELS;
    const timer = setTimeout(() => draw(canSmooth ? 2 : devicePixelRatio), SETTLED_MS);
    return () => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
    };
  }, [mesh, bounds, color, JSON.stringify([size, camera])]);

  const orbit = (across: number, down: number) =>
    onMove(({ yaw, pitch }) => ({
      yaw: (yaw + across) % (2 * Math.PI),
      pitch: Math.max(-Math.PI / 2, Math.min(pitch + down, Math.PI / 2)),
    }));
  const zoom = (factor: number) => onMove(({ zoom }) => ({ zoom: zoom * factor }));
  useWheelZoom(canvas, (factor, _, { ctrlKey }) => {
    if (takesWheel || ctrlKey) zoom(factor);
    return takesWheel || ctrlKey;
  });
  const drag = (event: PointerEvent) => {
    if (!last.current) return;
    const [across, down] = [
      event.clientX - last.current.clientX,
      event.clientY - last.current.clientY,
    ];
    last.current = event;
    const unit = scaleOf(size, camera.zoom);
    if (event.shiftKey || event.buttons === 2)
      onMove(({ x, y }) => ({ x: x + across / unit, y: y + down / unit }));
    else orbit(across * RADIANS_PER_PIXEL, down * RADIANS_PER_PIXEL);
  };
  const [points, faces] = [mesh.vertices.length / 3, mesh.faces.length / 3];
  const label =
    faces > 0 ? `A mesh of ${count(faces, "face")}` : `A cloud of ${count(points, "point")}`;
  return (
    <canvas
      ref={canvas}
      class="mesh"
      style={inPixels(size)}
      tabIndex={0}
      aria-label={label}
      title={`${label}. Drag to orbit, and with Shift to pan. ${takesWheel ? "Scroll" : "Ctrl and scroll"} to zoom.`}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        last.current = event;
      }}
      onPointerMove={drag}
      onLostPointerCapture={() => {
        last.current = null;
      }}
      onContextMenu={(event) => event.preventDefault()}
      onDblClick={() => onMove(null)}
      onKeyDown={onKeys({
        ArrowLeft: () => orbit(-RADIANS_PER_KEY, 0),
        ArrowRight: () => orbit(RADIANS_PER_KEY, 0),
        ArrowUp: () => orbit(0, -RADIANS_PER_KEY),
        ArrowDown: () => orbit(0, RADIANS_PER_KEY),
        "+": () => zoom(1.25),
        "-": () => zoom(0.8),
        "0": () => onMove(null),
      })}
    />
  );
}
