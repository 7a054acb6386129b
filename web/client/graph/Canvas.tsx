import { effect, untracked } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useSize } from "../ui/useSize";
import { takeIntent } from "./actions";
import { camera, resize } from "./camera";
import { listenForGestures } from "./gestures";
import { handleKey } from "./keys";
import { decorate } from "./overlay/decorate";
import { Stage } from "./stage";
import { connections, drawing, drawn, selected, tracing } from "./state";

/**
 * The drawing moves as a bitmap, and is rendered sharply once the camera has been still for this
 * long.
 */
const SHARPEN_DELAY_MS = 250;
/** Below this scale text is illegible, so it is hidden to save time. */
const TEXT_SCALE = 0.2;

/** Applies the camera's transform to `holder`. Returns the function that stops this. */
function followCamera(holder: HTMLElement): () => void {
  let sharpScale = 0;
  return effect(() => {
    const { x, y, scale } = camera.value;
    const sharpen = () => {
      sharpScale = scale;
      holder.classList.toggle("far", scale < TEXT_SCALE);
      holder.classList.remove("moving");
    };
    holder.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
    if (scale > 2 * sharpScale || scale < sharpScale / 2) sharpen();
    else holder.classList.add("moving");
    const rest = setTimeout(sharpen, SHARPEN_DELAY_MS);
    return () => clearTimeout(rest);
  });
}

/**
 * Keeps the latest drawing in `holder`, with the selection marked. Returns the function that stops
 * this.
 */
function followDrawing(holder: HTMLElement): () => void {
  let shown: { stage: Stage; subject: string } | undefined;
  return effect(() => {
    if (!drawing.value) {
      holder.replaceChildren();
      shown = undefined;
      return;
    }
    const stage = new Stage(holder, drawing.value);
    const { run, graph, against } = drawn.result.peek().data?.request ?? {};
    const subject = JSON.stringify([run, graph, against]);
    untracked(() =>
      stage.enter(
        shown?.subject === subject ? shown?.stage : undefined,
        takeIntent(),
        selected.value,
      ),
    );
    shown = { stage, subject };
    const stopMarking = effect(() =>
      stage.mark(selected.value, connections.answer.value, tracing.value),
    );
    const stopDecorating = decorate(stage);
    return () => {
      stopMarking();
      stopDecorating();
    };
  });
}

export function Canvas() {
  const canvas = useRef<HTMLDivElement>(null);
  const holder = useRef<HTMLDivElement>(null);
  const size = useSize(canvas);
  useLayoutEffect(() => {
    resize(size);
  }, [size]);
  useLayoutEffect(() => {
    if (!canvas.current || !holder.current) return;
    const stops = [
      followCamera(holder.current),
      followDrawing(holder.current),
      listenForGestures(canvas.current),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }, []);
  return (
    <div
      class="graph-canvas"
      ref={canvas}
      role="application"
      aria-label="Graph"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, as the role says
      tabIndex={0}
      onKeyDown={handleKey}
    >
      <div class="graph-holder" ref={holder} />
    </div>
  );
}
