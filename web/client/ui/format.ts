/** Formats numbers and times for display. */

/** A value to `digits` significant digits, with no trailing zeros. */
export function formatValue(value: number, digits = 5): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) {
    return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  }
  const wholeDigits = Math.floor(Math.log10(Math.max(size, 1))) + 1;
  return String(+value.toPrecision(Math.max(digits, wholeDigits + (size < 1e5 ? 0 : 1))));
}

/** A step's exact digits, with thousands separators. */
export function formatStep(step: string | bigint): string {
  return String(step).replace(/\B(?=(\d{3})+$)/g, ",");
}

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

/** Seconds in their two largest units: "2h 5m". */
export function formatDuration(seconds: number): string {
  if (seconds < 0) return `-${formatDuration(-seconds)}`;
  if (!(seconds >= 60)) return `${+seconds.toPrecision(3)}s`;
  const at = UNITS.findIndex(([, size]) => seconds >= size);
  const [[large, largeSize], [small, smallSize]] = [
    UNITS[at] ?? UNITS[2],
    UNITS[at + 1] ?? UNITS[3],
  ];
  const rest = Math.floor((seconds % largeSize) / smallSize);
  return `${Math.floor(seconds / largeSize)}${large}${rest ? ` ${rest}${small}` : ""}`;
}

const CLOCK: Intl.DateTimeFormatOptions = {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
};

/** Created on first use, since loading the time zones would delay the first curve. */
let clock: Intl.DateTimeFormat | undefined;

/** Seconds since 1970, in the browser's time zone. A time after the year 5000 is in a smaller unit. */
export function formatTime(time: number): string {
  const seconds = [1, 1e3, 1e6].map((unit) => time / unit).find((own) => own < 1e11) ?? time / 1e9;
  const date = new Date(seconds * 1000);
  clock ??= new Intl.DateTimeFormat("en", CLOCK);
  return Number.isNaN(date.getTime()) ? "" : clock.format(date);
}
