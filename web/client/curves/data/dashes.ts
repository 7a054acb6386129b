import type { TraceHeader } from "../../api/generated";

const DASHES = [[], [6, 3], [1.5, 3], [8, 3, 1.5, 3], [12, 4], [4, 2, 4, 6]];

/** The dash pattern that distinguishes one run's tags and writers, on a chart of `tags` tags. */
export function dashOf({ tag, writer }: Pick<TraceHeader, "tag" | "writer">, tags: number) {
  return DASHES[(tag + (writer ?? 0) * tags) % DASHES.length] ?? [];
}
