function scaled(amount: number, units: readonly string[]): string {
  const power = Math.floor(Math.log10(Math.abs(+amount.toPrecision(3)) || 1) / 3);
  const at = Math.max(0, Math.min(power, units.length - 1));
  return `${+(amount / 1000 ** at).toPrecision(3)} ${units[at]}`;
}

export function formatMicroseconds(time: number): string {
  return scaled(time, ["µs", "ms", "s"]);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, ["B", "kB", "MB", "GB"]);
}

export function formatShare(share: number): string {
  return `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}
