import { useState } from "preact/hooks";
import type { Ridges as Histograms, Ridge } from "../api/generated";
import { changeOptions, resetZoom } from "../curves/settings";
import { colorOf } from "../runs/colors";
import type { Run } from "../state/overview";
import { limitsBetween, positioner, valueAt } from "../ui/axis/scale";
import { ticksFor } from "../ui/axis/ticks";
import { formatStep, formatValue } from "../ui/format";
import type { Size } from "../ui/useSize";
import { heightsOf } from "./histograms";

const [LEFT, BOTTOM, CHAR_WIDTH] = [8, 18, 6.4];

const MIN_DRAG = 6;

/** A ridge, and a position along it from 0 to 1. */
interface Cursor {
  index: number;
  across: number;
}

interface Props {
  id: string;
  run: Run;
  histograms: Histograms;
  size: Size;
}

/**
 * A ridgeline plot of one run's histograms, with the oldest at the back. Dragging up or down zooms
 * in on a range of steps, and dragging sideways on a range of values.
 */
export function Ridges({ id, run, histograms: { range, ridges, error }, size }: Props) {
  const [pointed, setPointed] = useState<Cursor | null>(null);
  const [dragFrom, setDragFrom] = useState<Cursor | null>(null);
  // The card shows the error.
  if (!range) return error ? null : <p class="fault muted">No values in these steps.</p>;

  const scale = { min: range[0], max: range[1], log: false };
  const labels = ridges.map(({ step }) => formatStep(step));
  const width =
    size.width - LEFT - 10 - CHAR_WIDTH * Math.max(...labels.map(({ length }) => length));
  const [floor, last] = [size.height - BOTTOM, ridges.length - 1];
  const peak = (floor - 4) * Math.max(0.3, 1 / ridges.length);
  const pitch = (floor - 4 - peak) / Math.max(last, 1);
  const baseOf = (index: number) => floor - (last - index) * pitch;
  const labelEvery = Math.ceil(22 / Math.max(pitch, 0.01));
  const heights = heightsOf(ridges);

  const zoom = (from: number, to: number) => {
    const steps = ridges
      .slice(Math.max(0, Math.min(from, to)), Math.max(from, to) + 1)
      .map(({ step }) => +step);
    const [first, end] = [Math.min(...steps), Math.max(...steps)];
    if (first < end) changeOptions(id, { x: [first, end] });
  };
  const zoomValues = (from: number, to: number) => {
    const y = limitsBetween(scale, Math.min(from, to), Math.max(from, to));
    if (y) changeOptions(id, { y });
  };
  const sideways = dragFrom && pointed ? Math.abs(pointed.across - dragFrom.across) * width : 0;
  const down = dragFrom && pointed ? Math.abs(pointed.index - dragFrom.index) * pitch : 0;
  const dragsValues = sideways > Math.max(down, MIN_DRAG);
  const point = (index: number, across: number) =>
    setPointed({
      index: Math.max(0, Math.min(index, last)),
      across: Math.max(0, Math.min(across, 0.999)),
    });
  const follow = (event: PointerEvent & { currentTarget: Element }) => {
    const { left, top } = event.currentTarget.getBoundingClientRect();
    point(
      last - Math.floor((floor - event.clientY + top) / (pitch || Infinity)),
      (event.clientX - left - LEFT) / width,
    );
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { index, across } = pointed ?? { index: last + 1, across: 0.5 };
    const closer = () => zoom(index - (last >> 2), index + (last >> 2));
    const actions: Record<string, () => void> = {
      ArrowUp: () => point(index - 1, across),
      ArrowDown: () => point(index + 1, across),
      ArrowLeft: () => point(index, across - 0.025),
      ArrowRight: () => point(index, across + 0.025),
      "+": closer,
      "=": closer,
      "]": () => zoomValues(across / 2, (across + 1) / 2),
      "[": () => zoomValues(-across, 2 - across),
      "0": () => resetZoom(id),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]?.();
  };

  const chosen = pointed && ridges[pointed.index];
  const draw = (ridge: Ridge, index: number, name: string) => (
    <g
      key={name + index}
      class={name}
      transform={`translate(0 ${baseOf(index)})`}
      style={{ "--age": 1 - index / (last || 1) }}
    >
      {ridge.quantiles && <path d={outline(heights[index] ?? [], width, peak)} />}
      {(ridge.shares[0] ?? 0) > 0 && <path class="beyond" d="M-7 0l5-3v6z" />}
      {(ridge.shares.at(-1) ?? 0) > 0 && <path class="beyond" d={`M${width + 6} 0l-5-3v6z`} />}
    </g>
  );
  return (
    <div
      class="ridges"
      style={{ color: colorOf(run) }}
      role="application"
      aria-label={`Histograms of ${run.name}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys move the cursor and zoom
      tabIndex={0}
      onPointerMove={follow}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        setDragFrom(pointed);
      }}
      onLostPointerCapture={() => {
        if (dragFrom && pointed && dragsValues) zoomValues(dragFrom.across, pointed.across);
        else if (dragFrom && pointed) zoom(dragFrom.index, pointed.index);
        setDragFrom(null);
      }}
      onPointerLeave={() => setPointed(null)}
      onBlur={() => setPointed(null)}
      onDblClick={() => resetZoom(id)}
      onKeyDown={onKeyDown}
    >
      <svg {...size} aria-hidden="true">
        <g transform={`translate(${LEFT})`}>
          {ticksFor(scale, Math.max(5, width / 56)).map(({ value, label }) => {
            const x = positioner(scale)(value) * width;
            return (
              <g key={label} class="value-tick" transform={`translate(${x})`}>
                <path d={`M0 4V${floor + 3}`} />
                <text x={Math.max(0, (CHAR_WIDTH * label.length) / 2 - LEFT - x)} y={floor + 14}>
                  {label}
                </text>
              </g>
            );
          })}
          {ridges.map((ridge, index) => draw(ridge, index, "ridge"))}
          {labels.map(
            (label, index) =>
              (last - index) % labelEvery === 0 && (
                <text key={index} class="step-tick" x={width + 9} y={baseOf(index) + 3}>
                  {label}
                </text>
              ),
          )}
          {pointed &&
            dragFrom &&
            (dragsValues ? (
              <rect
                x={Math.min(dragFrom.across, pointed.across) * width}
                width={sideways}
                height={floor}
              />
            ) : (
              <rect
                y={baseOf(Math.min(dragFrom.index, pointed.index))}
                width={width}
                height={down}
              />
            ))}
          {pointed && chosen && draw(chosen, pointed.index, "pointed")}
        </g>
      </svg>
      {pointed && chosen && (
        <output>{describe(chosen, pointed.across, (at) => valueAt(scale, at))}</output>
      )}
    </div>
  );
}

/** An SVG path from the baseline, through the middle of each bin, and back to the baseline. */
function outline(heights: number[], width: number, peak: number): string {
  const points = heights.map(
    (height, bin) =>
      `${(((bin + 0.5) * width) / heights.length).toFixed(1)} ${(-height * peak).toFixed(1)}`,
  );
  return `M0 0L${points.join(" ")} ${width} 0`;
}

function describe(
  { step, count, shares, quantiles }: Ridge,
  across: number,
  value: (position: number) => number,
) {
  if (!quantiles) return `step ${formatStep(step)}: empty`;
  const bins = shares.length - 2;
  const bin = Math.floor(across * bins);
  const between = (from = 0, to = 0) => `${formatValue(from, 3)} to ${formatValue(to, 3)}`;
  const share = formatValue(100 * (shares[bin + 1] ?? 0), 2);
  return (
    `step ${formatStep(step)}: ${formatValue(Number(count))} values, ${between(quantiles[0], quantiles[8])}\n` +
    `${share}% in ${between(value(bin / bins), value((bin + 1) / bins))}`
  );
}
