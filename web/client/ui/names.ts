const collator = new Intl.Collator("en", { numeric: true });

/** `lr0.10` holds a fraction, but `v10.10` and `layer0.10.bias` do not. */
function padFractions(name: string): string {
  if (!name.includes("0.")) return name;
  return name.replace(/(?<![\d.])0\.\d+(?![\d.])/g, (fraction) => fraction.padEnd(14, "0"));
}

/** Orders names by the numbers in them: `layer2` before `layer10`, and `lr0.03` before `lr0.1`. */
export function byName(a: string, b: string): number {
  return collator.compare(padFractions(a), padFractions(b));
}

/** A case-insensitive test for a filter box. An invalid regular expression is matched literally. */
export function matcher(pattern: string): (name: string) => boolean {
  const literal = (name: string) => name.toLowerCase().includes(pattern.toLowerCase());
  try {
    const regex = new RegExp(pattern, "i");
    return (name) => regex.test(name) || literal(name);
  } catch {
    return literal;
  }
}

/** "1 run", "1,000 runs". */
export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** The list without the item, or with it if it was not there. */
export function toggled(list: readonly string[], item: string): string[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}
