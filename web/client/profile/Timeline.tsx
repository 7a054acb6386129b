import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { TraceId } from "../api/generated";
import { MediaError } from "../media/Panes";
import { throttle } from "../state/Resource";
import { useResource } from "../state/useResource";
import { contextOf, onKeys, positionOf, useWheelZoom } from "../ui/canvas";
import { Switch } from "../ui/fields";
import { IconButton } from "../ui/Icon";
import { count } from "../ui/names";
import { theme } from "../ui/theme";
import { inPixels, useSize } from "../ui/useSize";
import { type Bar, barAt, layOut, paintTimeline } from "./paintTimeline";
import { type Range, showsPython, timeRange, WHOLE } from "./settings";
import { formatMicroseconds } from "./units";

const MIN_RANGE = 0.1;

interface Props {
  trace: TraceId;
  version: string;
  duration: number;
  /** What is shown until the user zooms. */
  usual: Range;
}

/** What has been loaded is drawn at once in a new range, and the server then sends the details. */
export function Timeline({ trace, version, duration, usual }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width } = useSize(box);
  const dragX = useRef<number>(null);
  const [pointed, setPointed] = useState<{ bar: Bar; at: [number, number] } | null>(null);
  const isZoomed = timeRange.value[1] > timeRange.value[0];
  const range = isZoomed ? timeRange.value : usual;
  const [from, to] = range;

  // Half a screen more on each side is there to pan into.
  const view = {
    range: [1.5 * from - to / 2, 1.5 * to - from / 2] as const,
    width: 2 * width,
    python: showsPython.value,
  };
  const { data, error } = useResource(
    {
      key: JSON.stringify([trace, version, view.python, width > 0]),
      revision: JSON.stringify(view),
      load: async (signal) =>
        width > 0 ? fetchJson("profile/timeline", { trace, view }, signal) : undefined,
    },
    { pauseMs: throttle(30) },
  );
  const layout = useMemo(() => layOut(data), [data]);
  const size = { width, height: layout.height };
  useLayoutEffect(() => {
    if (canvas.current && width > 0)
      paintTimeline(contextOf(canvas.current, size), layout, range, width);
  }, [layout, from, to, width, theme.value]);

  const show = (start: number, wanted: number) => {
    const length = Math.max(MIN_RANGE, Math.min(wanted, duration));
    const first = Math.max(0, Math.min(start, duration - length));
    timeRange.value = [first, first + length];
    setPointed(null);
  };
  const current = () => (timeRange.peek()[1] > timeRange.peek()[0] ? timeRange.peek() : usual);
  const pan = (share: number) => {
    const [from, to] = current();
    show(from + share * (to - from), to - from);
  };
  const zoom = (factor: number, around = 0.5) => {
    const [from, to] = current();
    const length = Math.max(MIN_RANGE, (to - from) / factor);
    show(from + around * (to - from - length), length);
  };
  useWheelZoom(canvas, (factor, [x], { ctrlKey }) => {
    // Until it is clicked, the timeline lets the wheel scroll the page.
    const zooms = ctrlKey || document.activeElement === canvas.current;
    if (zooms) zoom(factor, x / width);
    return zooms;
  });
  const reset = () => (timeRange.value = WHOLE);
  return (
    <section aria-label="Timeline">
      <header>
        <h2>
          Timeline{" "}
          <span class="muted">
            Click it and scroll to zoom, drag to pan, or double-click a span
          </span>
        </h2>
        {isZoomed && <IconButton icon="reset" label="Reset the zoom" onClick={reset} />}
        {data?.hasPython && <Switch label="Python calls" on={showsPython} />}
      </header>
      {error && <MediaError>{error}</MediaError>}
      <div class="timeline" ref={box}>
        <canvas
          ref={canvas}
          style={inPixels(size)}
          tabIndex={0}
          aria-label={`${count(layout.titles.length, "thread")}, from ${formatMicroseconds(from)} to ${formatMicroseconds(to)}`}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            dragX.current = event.clientX;
          }}
          onPointerMove={(event) => {
            if (dragX.current === null) {
              const bar = barAt(layout, range, width, positionOf(event));
              return setPointed(bar ? { bar, at: [event.clientX, event.clientY] } : null);
            }
            if (event.clientX !== dragX.current) pan((dragX.current - event.clientX) / width);
            dragX.current = event.clientX;
          }}
          onLostPointerCapture={() => {
            dragX.current = null;
          }}
          onPointerLeave={() => setPointed(null)}
          onDblClick={(event) => {
            const bar = barAt(layout, range, width, positionOf(event));
            if (bar) show(bar.start - 0.05 * bar.duration, 1.1 * bar.duration);
            else reset();
          }}
          onKeyDown={onKeys({
            ArrowLeft: () => pan(-0.2),
            ArrowRight: () => pan(0.2),
            "+": () => zoom(2),
            "-": () => zoom(0.5),
            "0": reset,
          })}
        />
      </div>
      {pointed && <Tooltip {...pointed} />}
      {Boolean(data?.leftOut) && (
        <p class="muted">The {data?.leftOut} least busy threads are left out.</p>
      )}
    </section>
  );
}

function Tooltip({ bar, at: [x, y] }: { bar: Bar; at: [number, number] }) {
  const translate = `${x > innerWidth / 2 ? "calc(-100% - 12px)" : "12px"} 12px`;
  return (
    <div
      class="canvas-tooltip"
      role="tooltip"
      style={{ position: "fixed", left: `${x}px`, top: `${y}px`, translate }}
    >
      <b>{bar.count > 1 ? `${count(bar.count, "span")}, from ${bar.name} on` : bar.name}</b>
      <div class="muted">
        {formatMicroseconds(bar.duration)}, at {formatMicroseconds(bar.start)}
      </div>
    </div>
  );
}
