/** The order of the grid's sections. */

export const PINNED = "/pinned";
/** Prefixes with a tag for each layer, which would otherwise bury the rest. */
const LAYERS = ["activation_norm", "dead_units", "grad_norm", "update_ratio", "weight_norm"];
const LAST = ["/speed", "system", "/constants"];

/** The sections whose keys are in `order` come first. Pins that were never moved come before those. */
export function arranged<T extends { key: string }>(all: readonly T[], order: readonly string[]) {
  const chosen = new Map(order.map((key, index) => [key, index]));
  const usual = (key: string) => (LAYERS.includes(key) ? -0.5 : LAST.indexOf(key));
  const rank = ({ key }: T) =>
    chosen.get(key) ?? (key === PINNED ? -1 : order.length + 1 + usual(key));
  return all.toSorted((a, b) => rank(a) - rank(b));
}

/**
 * The order in which `key` has taken the place of `target`. It lists no more keys than it must, and
 * keeps those that are not `shown` now.
 */
export function withMoved(
  order: readonly string[],
  shown: readonly string[],
  key: string,
  target: string,
): string[] {
  const pins = shown[0] === PINNED && !order.includes(PINNED) ? [PINNED] : [];
  const all = [...new Set([...pins, ...order, ...shown])];
  const [from, to] = [all.indexOf(key), all.indexOf(target)];
  if (from < 0 || to < 0) return [...order];
  const next = all.toSpliced(from, 1).toSpliced(to, 0, key);
  const listed = new Set([key, ...pins, ...order]);
  return next.slice(0, next.findLastIndex((one) => listed.has(one)) + 1);
}
