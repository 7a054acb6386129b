/** What the views that draw on a canvas share. */
import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Size } from "./useSize";

/** Gives the canvas `ratio` pixels for each CSS pixel, clears it, and scales its context to match. */
export function contextOf(canvas: HTMLCanvasElement, size: Size, ratio = devicePixelRatio) {
  const [width = 1, height = 1] = [size.width, size.height].map((side) =>
    Math.max(1, Math.round(side * ratio)),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (!context) throw new Error("the browser cannot draw on a canvas");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, size.width, size.height);
  return context;
}

/** The value of one of the theme's CSS variables. */
export function themeValue(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Where an event happened within its element, in CSS pixels. */
export function positionOf(event: MouseEvent): [number, number] {
  const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** Turns the wheel into zooming by `factor` around a position, unless `onZoom` returns false. */
export function useWheelZoom(
  ref: RefObject<HTMLElement | null>,
  onZoom: (factor: number, position: [number, number], event: WheelEvent) => boolean,
): void {
  const latest = useRef(onZoom);
  latest.current = onZoom;
  useEffect(() => {
    const listener = (event: WheelEvent) => {
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16);
      // A pinch on a touchpad comes as small turns of the wheel, with Ctrl.
      const turn = Math.max(-1, Math.min(pixels / (event.ctrlKey ? 100 : 300), 1));
      if (latest.current(2 ** -turn, positionOf(event), event)) event.preventDefault();
    };
    const element = ref.current;
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, [ref]);
}

/** A key handler that calls the action for the key, and leaves other keys to the browser. */
export function onKeys(actions: Record<string, () => void>) {
  return (event: KeyboardEvent) => {
    const action = actions[event.key === "=" ? "+" : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
