/** How many digits the table's numbers get. */
import { formatValue } from "../ui/format";

const [MIN_DIGITS, MAX_DIGITS] = [5, 17];
/** Rounding a 32-bit float to this many digits shows none of its noise. */
const FLOAT32_DIGITS = 6;

/** The shortest text that reads back as the same number. */
export function exactText(value: number): string {
  if (!Number.isFinite(value)) return formatValue(value);
  const size = Math.abs(value);
  const isFar = size < 1e-4 ? size > 0 : size >= 1e12 && +value.toPrecision(3) === value;
  return (isFar ? value.toExponential() : String(value)).replace("e+", "e");
}

/** Most results are 32-bit floats: 0.10000000149011612 was 0.1 when it was logged. */
export function withoutNoise(value: number): number {
  if (Math.fround(value) !== value || Number.isSafeInteger(value)) return value;
  for (let digits = FLOAT32_DIGITS; ; digits++) {
    const short = +value.toPrecision(digits);
    if (Math.fround(short) === value) return short;
  }
}

export function resultText(value: number, digits: number): string {
  const rounded = formatValue(value, digits);
  if (digits <= FLOAT32_DIGITS) return rounded;
  const exact = exactText(withoutNoise(value));
  return exact.length <= rounded.length ? exact : rounded;
}

/** The fewest significant digits with which different results look different. */
export function digitsToTellApart(values: readonly number[]): number {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  for (let digits = MIN_DIGITS; digits < MAX_DIGITS; digits++) {
    const resolution = 2 * 10 ** (1 - digits);
    const looksLikeNext = (value: number, index: number) => {
      const next = sorted[index + 1] ?? value;
      if (next === value || next - value > resolution * Math.abs(value)) return false;
      const looksEqual = resultText(value, digits) === resultText(next, digits);
      return looksEqual && withoutNoise(value) !== withoutNoise(next);
    };
    if (!sorted.some(looksLikeNext)) return digits;
  }
  return MAX_DIGITS;
}
