/** Reads a number as people type it, in any country's notation. */

export type Reading = { value: number; error?: undefined } | { value?: undefined; error: string };

const SUFFIXES: Record<string, number> = { k: 3, m: 6, b: 9 };

/** Each captures the whole part and the fraction. The first that matches is used. */
const NOTATIONS = [
  /^(\d*)(?:[.,](\d*))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d*))?$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d*))?$/,
  /^([1-9]\d{0,2}(?:[\s_'’]\d{3})+)(?:[.,](\d*))?$/,
];

/**
 * Accepts forms such as `1e-3`, `20k`, `0,001`, `1 000` and `1.000,5`. A single point is always the
 * decimal point, as everywhere on the page. `1,500` is refused, since it has two readings.
 */
export function readNumber(typed: string): Reading {
  const text = typed.trim().replace(/[−–]/g, "-").toLowerCase();
  const [, sign = "", digits = "", exponent = "0", suffix = ""] =
    /^([+-]?)([\d.,\s_'’]*?)(?:e([+-]?\d{1,4})|\s?([kmb]))?$/.exec(text) ?? [];
  if (/^[1-9]\d{0,2},\d{3}$/.test(digits)) {
    const [large, small] = [text.replace(",", ""), text.replace(",", ".")];
    return { error: `“${typed.trim()}” has two readings. Type ${large} or ${small}.` };
  }
  const [, whole = "", fraction = ""] =
    NOTATIONS.map((notation) => notation.exec(digits)).find(Boolean) ?? [];
  const value = +`${sign}${whole.replace(/\D/g, "")}.${fraction}e${SUFFIXES[suffix] ?? exponent}`;
  if (Number.isFinite(value)) return { value };
  return { error: `“${typed.trim()}” is not a number such as 0.001, 1e-3 or 20k.` };
}
