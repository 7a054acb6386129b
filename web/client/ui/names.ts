/** The first use of `Intl` takes about 20 ms, so the way to a model's first drawing avoids it. */
let collator: Intl.Collator | undefined;

/** `lr0.10` holds a fraction, but `v10.10` and `layer0.10.bias` do not. */
function padFractions(name: string): string {
  if (!name.includes("0.")) return name;
  return name.replace(/(?<![\d.])0\.\d+(?![\d.])/g, (fraction) => fraction.padEnd(14, "0"));
}

/** Orders names by the numbers in them: `layer2` before `layer10`, and `lr0.03` before `lr0.1`. */
export function byName(a: string, b: string): number {
  collator ??= new Intl.Collator("en", { numeric: true });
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

export interface Named {
  name: string;
  /** Set if the user has renamed the run. */
  automaticName?: string;
}

/** A pattern selects a run by any of these. */
export function namesOf({ name, automaticName }: Named): string[] {
  return automaticName === undefined ? [name] : [name, automaticName];
}

/** A whole number as "1,000", without `Intl`. */
export function withCommas(n: number): string {
  return String(n).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 run", "1,000 runs". */
export function count(n: number, noun: string): string {
  return `${withCommas(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** The list without the item, or with it if it was not there. */
export function toggled(list: readonly string[], item: string): string[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

/** The items under each key, in their order. */
export function groupedBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(item);
  }
  return groups;
}
