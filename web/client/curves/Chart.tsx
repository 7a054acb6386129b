import { signal, useSignal, useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { highlighted } from "../runs/colors";
import { limitsBetween, positioner, type Scale, valueAt } from "../ui/axis/scale";
import { formatValue } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { count } from "../ui/names";
import { theme } from "../ui/theme";
import { covers, type Entry, legendRows } from "./data/legend";
import { isCurve } from "./data/lines";
import { LEGEND, Legend } from "./Legend";
import { Plot } from "./plot/Plot";
import { nearestPoints, nextPoint, type Position } from "./plot/readout";
import type { Scene } from "./plot/scene";
import { changeOptions, resetZoom } from "./settings";
import { Tooltip, type TooltipColumns } from "./Tooltip";

/**
 * The x value under the cursor of the hovered chart. Other charts with the same x axis show it too.
 */
const linkedCursor = signal<{ axis: string; x: number } | null>(null);

/** More lines than this would take too long to draw on top, and would hide each other. */
const MAX_EMPHASISED = 100;

interface Props {
  id: string;
  title: string;
  columns?: TooltipColumns;
  scene: Scene;
  width: number;
  height: number;
}

function describe(title: string, { lines, x, y }: Scene): string {
  const range = ({ min, max }: Scale) => `${formatValue(min)} to ${formatValue(max)}`;
  const curves = count(lines.filter(isCurve).length, "line");
  return `${title}: ${curves}, x from ${range(x)}, y from ${range(y)}`;
}

/** One plot, with its legend and its pointer and keyboard handling. */
export function Chart({ id, title, columns, scene, width, ...props }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>(null);
  const latest = useSignal(scene);
  const cursor = useSignal<Position | null>(null);
  const pan = useRef<{ from: number; scale: Scale }>(null);

  const legend = useMemo(() => legendRows(scene.lines, width - LEGEND.sides), [scene.lines, width]);
  const pointedEntry = useSignal<Entry | null>(null);
  const legendHeight = legend.length * LEGEND.rowHeight;
  const height = props.height - legendHeight;

  const zoom = (scale: Scale, from: number, to: number) => {
    const x = limitsBetween(scale, from, to);
    if (x) changeOptions(id, { x });
  };
  const reset = () => resetZoom(id);
  const moveCursor = (position: Position | null) => {
    cursor.value = position;
    linkedCursor.value = position && { axis: scene.xAxis, x: valueAt(scene.x, position.x) };
  };

  useLayoutEffect(() => {
    if (!host.current) return;
    const made = new Plot(host.current, (from, to) => zoom(latest.peek().x, from, to));
    plot.current = made;
    return () => made.destroy();
  }, [id]);

  useLayoutEffect(() => {
    latest.value = scene;
    plot.current?.show(scene, width, height);
    if (pan.current) plot.current?.preview(scene);
  }, [scene, width, height, theme.value]);

  useSignalEffect(() => {
    const x = linkedCursor.value?.axis === latest.value.xAxis ? linkedCursor.value.x : null;
    // In the hovered chart, uPlot moves the cursor line itself.
    if (x === null || !host.current?.matches(":hover")) {
      plot.current?.setCursor(x === null ? null : positioner(latest.value.x)(x));
    }
  });

  useEffect(() => {
    const leave = () => cursor.peek() && moveCursor(null);
    addEventListener("scroll", leave, true);
    return () => {
      removeEventListener("scroll", leave, true);
      leave();
    };
  }, []);

  const points = cursor.value ? nearestPoints(scene, cursor.value) : [];
  const nearest = useSignal(points[0]?.line);
  useLayoutEffect(() => {
    nearest.value = points[0]?.line;
  });
  useSignalEffect(() => {
    const { lines } = latest.value;
    const several = lines.filter(isCurve).length > 1;
    const pointed = nearest.value ? [nearest.value] : [];
    const entry = pointedEntry.value;
    const named = lines
      .filter((line) => (entry ? covers(entry, line) : line.source === highlighted.value))
      .slice(0, MAX_EMPHASISED);
    plot.current?.emphasise(
      several ? [...named, ...pointed] : [],
      named.length > 0 || lines.length > 40,
    );
  });

  const onPointerMove = (event: PointerEvent) => {
    const area = plot.current?.area;
    if (!area) return;
    if (pan.current) {
      const shift = (pan.current.from - event.clientX) / area.width;
      return zoom(pan.current.scale, shift, 1 + shift);
    }
    const x = (event.clientX - area.left) / area.width;
    const y = 1 - (event.clientY - area.top) / area.height;
    const inside = Math.abs(x - 0.5) <= 0.52 && Math.abs(y - 0.5) <= 0.54;
    moveCursor(inside ? { x: Math.max(0, Math.min(x, 1)), y } : null);
  };

  const onPointerDown = (event: PointerEvent) => {
    if (!event.shiftKey) return onPointerMove(event);
    pan.current = { from: event.clientX, scale: scene.x };
    host.current?.setPointerCapture(event.pointerId);
    moveCursor(null);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const { x, y } = cursor.value ?? { x: 0.5, y: 0.5 };
    const move = (side: number) =>
      event.shiftKey
        ? zoom(scene.x, side / 5, 1 + side / 5)
        : moveCursor({ x: nextPoint(scene, x, side / 100), y });
    const closer = () => zoom(scene.x, x / 2, (x + 1) / 2);
    const actions: Record<string, () => void> = {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      ArrowUp: () => moveCursor({ x, y: Math.min(y + 0.1, 1) }),
      ArrowDown: () => moveCursor({ x, y: Math.max(y - 0.1, 0) }),
      Home: () => moveCursor({ x: 0, y }),
      End: () => moveCursor({ x: 1, y }),
      "+": closer,
      "=": closer,
      "-": () => zoom(scene.x, -x, 2 - x),
      "0": reset,
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const area = cursor.value && plot.current?.area;
  return (
    <>
      <div
        class="chart"
        style={{ bottom: `${legendHeight}px` }}
        ref={host}
        role="application"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys move the cursor and zoom
        tabIndex={0}
        aria-label={describe(title, scene)}
        onPointerMove={onPointerMove}
        onPointerDown={onPointerDown}
        onLostPointerCapture={() => {
          pan.current = null;
        }}
        onPointerLeave={() => moveCursor(null)}
        onBlur={() => cursor.value && moveCursor(null)}
        onDblClick={reset}
        onKeyDown={onKeyDown}
      />
      <Legend rows={legend} pointed={pointedEntry} />
      {cursor.value && area && points.length > 0 && (
        <Tooltip
          columns={columns}
          scene={scene}
          points={points}
          cursor={cursor.value}
          area={area}
        />
      )}
    </>
  );
}

export function ResetZoom({ id }: { id: string }) {
  return <IconButton icon="reset" label="Reset the zoom" onClick={() => resetZoom(id)} />;
}
