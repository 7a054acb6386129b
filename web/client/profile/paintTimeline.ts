/** Lays out and paints the timeline's rows. */
import type { Timeline } from "../api/generated";
import { ticksFor } from "../ui/axis/ticks";
import { themeValue } from "../ui/canvas";
import { COLORS } from "./Steps";
import type { Range } from "./settings";

const [AXIS, TITLE, ROW, GAP] = [20, 18, 17, 6];
const CHAR_WIDTH = 6;

export interface Bar {
  name: string;
  start: number;
  duration: number;
  /** How many spans it stands for. */
  count: number;
  color: string;
  top: number;
}

export interface Layout {
  titles: { name: string; top: number }[];
  bars: Bar[];
  height: number;
}

export function layOut(timeline: Timeline | undefined): Layout {
  const layout: Layout = { titles: [], bars: [], height: AXIS };
  for (const { name, rows, spans } of timeline?.threads ?? []) {
    layout.titles.push({ name, top: layout.height });
    for (const [row, start, duration, index, count] of spans) {
      const [name, kind] = timeline?.names[index] ?? ["", "other"];
      layout.bars.push({
        name,
        start,
        duration,
        count,
        color: COLORS[kind],
        top: layout.height + TITLE + row * ROW,
      });
    }
    layout.height += TITLE + rows * ROW + GAP;
  }
  return layout;
}

export function barAt(
  { bars }: Layout,
  [from, to]: Range,
  width: number,
  [x, y]: [number, number],
): Bar | undefined {
  const [time, pixel] = [from + (x / width) * (to - from), (to - from) / width];
  return bars.findLast(
    ({ top, start, duration }) =>
      y >= top && y < top + ROW && time >= start - pixel && time <= start + duration + pixel,
  );
}

export function paintTimeline(
  context: CanvasRenderingContext2D,
  layout: Layout,
  [from, to]: Range,
  width: number,
): void {
  const xOf = (time: number) => ((time - from) / (to - from)) * width;
  const [muted, grid] = [themeValue("muted"), themeValue("grid")];
  context.font = `11px ${themeValue("font")}`;
  const [unit, size] = to >= 2e6 ? ["s", 1e6] : to >= 2e3 ? ["ms", 1e3] : ["µs", 1];
  for (const { value } of ticksFor({ min: from / size, max: to / size, log: false }, width / 110)) {
    context.fillStyle = grid;
    context.fillRect(Math.round(xOf(value * size)), 0, 1, layout.height);
    context.fillStyle = muted;
    context.fillText(`${+value.toPrecision(12)} ${unit}`, xOf(value * size) + 4, 13);
  }
  context.fillStyle = muted;
  for (const { name, top } of layout.titles) context.fillText(name, 4, top + 12);
  for (const { name, start, duration, count, color, top } of layout.bars) {
    const [left, right] = [Math.max(xOf(start), 0), Math.min(xOf(start + duration), width)];
    if (right < left) continue;
    context.fillStyle = color;
    context.fillRect(left, top, Math.max(right - left - 0.5, 0.75), ROW - 1);
    const room = Math.floor((right - left - 6) / CHAR_WIDTH);
    if (room < 3 || count > 1) continue;
    context.fillStyle = "#14181f";
    const text = name.length > room ? name.replace(/^aten::/, "") : name;
    context.fillText(
      text.length > room ? `${text.slice(0, room - 1)}…` : text,
      left + 3,
      top + 12,
      right - left - 6,
    );
  }
}
