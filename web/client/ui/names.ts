/** Orders names with their digit runs as numbers: `layer2` before `layer10`. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** A case-blind test for a filter box. Text that is no regular expression is matched as it is. */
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
