/** The positions and labels of an axis's ticks. All labels of one axis are distinct. */
import type { Scale } from "./scale";

export interface Tick {
  value: number;
  label: string;
}

export type Unit = "number" | "whole" | "duration" | "date";

const exponentOf = (value: number) => +(value.toExponential().split("e")[1] ?? 0);

/** The smallest of 1, 2, 5, 10, 20… that is at least `rough`. */
function roundStep(rough: number): number {
  const steps = [1, 2, 5, 10].map((digit) => +`${digit}e${exponentOf(rough)}`);
  return steps.find((step) => step >= rough) ?? rough;
}

function multiples({ min, max }: Scale, step: number, origin = 0): number[] {
  const first = Math.ceil((min - origin) / step - 1e-9);
  const count = Math.floor((max - origin) / step + 1e-9) - first + 1;
  return Array.from({ length: Math.min(count, 100) }, (_, i) => (first + i) * step + origin);
}

/**
 * Formats `value` down to the digit 10^`last`, in the notation that suits numbers near 10^`first`.
 */
function label(value: number, first: number, last: number): string {
  if (value === 0) return "0";
  const decimal = (scaled: number, digits: number) =>
    scaled.toLocaleString("en", { maximumFractionDigits: Math.max(0, Math.min(digits, 20)) });
  if (first < -4 || first > 14) {
    const digits = Math.max(0, Math.min(exponentOf(value) - last, 16));
    return value
      .toExponential(digits)
      .replace(/(\.\d*?)0*e/, "$1e")
      .replace(/\.?e\+?/, "e");
  }
  const thousands = Math.floor(first / 3);
  if (first < 4 || last < 3 * thousands - 2) return decimal(value, -last);
  return decimal(value / 1000 ** thousands, 3 * thousands - last) + " kMBT".charAt(thousands);
}

function linearTicks(scale: Scale, count: number, minStep = 0): Tick[] {
  const step = Math.max(minStep, roundStep(scale.max / count - scale.min / count));
  const values = multiples(scale, step);
  const first = exponentOf(Math.max(...values.map(Math.abs), step) * (1 + 1e-15));
  return values.map((value) => ({ value, label: label(value, first, exponentOf(step)) }));
}

function logTicks(scale: Scale, count: number): Tick[] {
  const [low, high] = [Math.log10(scale.min), Math.log10(scale.max)];
  const stride = Math.max(1, roundStep((high - low) / (count + 1)));
  const digits = (high - low) * 3 <= count + 2 ? [1, 2, 5] : high - low < 2.5 ? [1, 3] : [1];
  const ticks = multiples({ min: Math.floor(low), max: high, log: false }, stride)
    .flatMap((power) => digits.map((digit) => ({ value: +`${digit}e${power}`, power })))
    .filter(({ value }) => value >= scale.min && value <= scale.max)
    .map(({ value, power }) => ({ value, label: label(value, power === 3 ? 4 : power, power) }));
  return ticks.length < 3 && high - low < 1 ? linearTicks(scale, count) : ticks;
}

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const CLOCK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((n) => [n, n * MINUTE]),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
].sort((a, b) => a - b);

function timeStep({ min, max }: Scale, count: number): number {
  const rough = (max - min) / count;
  if (rough < 1) return roundStep(rough);
  return CLOCK_STEPS.find((step) => step >= rough) ?? Math.max(1, roundStep(rough / DAY)) * DAY;
}

function durationLabel(seconds: number, step: number): string {
  const size = Math.abs(seconds);
  const parts: [number, string][] = [
    [Math.floor(size / DAY), "d"],
    [Math.floor((size % DAY) / HOUR), "h"],
    [Math.floor((size % HOUR) / MINUTE), "m"],
    [+(size % MINUTE).toFixed(Math.max(0, Math.min(-exponentOf(step), 20))), "s"],
  ];
  const text = parts.flatMap(([n, unit]) => (n > 0 ? [n + unit] : [])).join(" ");
  return (seconds < 0 ? "-" : "") + (text || "0");
}

function dateTicks(scale: Scale, count: number): Tick[] {
  const step = timeStep(scale, count);
  const midnight = new Date(scale.min * 1000).setHours(0, 0, 0, 0) / 1000;
  if (Number.isNaN(midnight) || step < 0.001 || scale.max > 8e12) return linearTicks(scale, count);
  const days = scale.max - scale.min;
  const format = new Intl.DateTimeFormat("en", {
    ...(days > 300 * DAY && { year: "numeric" }),
    ...((days >= DAY || step >= DAY) && { month: "short", day: "numeric" }),
    ...(step < DAY && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
    ...(step < MINUTE && { second: "2-digit" }),
    ...(step < 1 && { fractionalSecondDigits: 3 }),
  });
  return multiples(scale, step, midnight).map((value) => ({
    value,
    label: format.format(Math.round(value * 1000)),
  }));
}

/** About `count` ticks, and seldom more. */
export function ticksFor(scale: Scale, count: number, unit: Unit = "number"): Tick[] {
  if (unit === "date") return dateTicks(scale, count);
  if (scale.log) return logTicks(scale, count);
  if (unit !== "duration") return linearTicks(scale, count, unit === "whole" ? 1 : 0);
  const step = timeStep(scale, count);
  return multiples(scale, step).map((value) => ({ value, label: durationLabel(value, step) }));
}
