/** Summarises samples, and prints them as the manual's tables. */

export function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length * share)] ?? Number.NaN;
}

export function median(samples: number[]): number {
  return quantile(samples, 0.5);
}

export function milliseconds(time: number): string {
  return Number.isNaN(time) ? "" : `${Math.round(time).toLocaleString("en")} ms`;
}

export function printTable(headings: string[], rows: string[][]): void {
  const lines = [headings, headings.map(() => "---"), ...rows];
  console.log(lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n"));
}
