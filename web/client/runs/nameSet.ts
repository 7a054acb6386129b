/**
 * Encodes a large set of names in about two characters for each name: the sorted hashes of the
 * names, with the gaps Rice-coded. The encoded set supports only membership tests, and stays valid
 * when runs are added or removed.
 */

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/** The false positive rate for a name that was unknown at encoding is 1 in 2^SPARE_BITS. */
const SPARE_BITS = 10;

function hash(name: string, width: number): number {
  let h = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) h = Math.imul(h ^ name.charCodeAt(i), 0x01000193);
  h = Math.imul(h ^ (h >>> 15), 0x85ebca6b);
  return (h ^ (h >>> 13)) >>> (32 - width);
}

/** The hashes are made wide enough that none of `others` is a false positive. */
export function packNames(members: readonly string[], others: readonly string[]): string {
  const countBits = Math.ceil(Math.log2(members.length + 1));
  let width = Math.min(32, countBits + SPARE_BITS);
  const hashesAt = () => new Set(members.map((name) => hash(name, width)));
  let hashes = hashesAt();
  while (width < 32 && others.some((name) => hashes.has(hash(name, width)))) {
    width++;
    hashes = hashesAt();
  }
  const low = width - countBits;
  let bits = width.toString(2).padStart(6, "0") + low.toString(2).padStart(6, "0");
  let previous = 0;
  for (const value of [...hashes].sort((a, b) => a - b)) {
    const gap = value - previous;
    bits += `${"1".repeat(Math.floor(gap / 2 ** low))}0`;
    bits += (gap % 2 ** low).toString(2).padStart(low, "0");
    previous = value;
  }
  return bits.replace(/.{1,6}/g, (six) => DIGITS.charAt(Number.parseInt(six.padEnd(6, "1"), 2)));
}

export function unpackNames(text: string): (name: string) => boolean {
  const [width = 0, low = 0, ...rest] = [...text].map((digit) => DIGITS.indexOf(digit) & 63);
  const bits = rest.map((six) => six.toString(2).padStart(6, "0")).join("");
  const hashes = new Set<number>();
  let value = 0;
  for (const [, high = "", remainder = ""] of bits.matchAll(new RegExp(`(1*)0(.{${low}})`, "gy"))) {
    value += high.length * 2 ** low + Number.parseInt(remainder, 2);
    hashes.add(value);
  }
  return (name) => hashes.has(hash(name, width));
}
