/** Gives traces their names and looks. */

import type { Counts } from "../../api/generated";
import type { Trace } from "../../api/traces";
import type { Source } from "../../runs/groups";
import type { Loaded } from "./TraceLoader";

/** `board/src/query/figure` uses the same. */
const DASHES = [[], [6, 3], [1.5, 3], [8, 3, 1.5, 3], [12, 4], [4, 2, 4, 6]];

export interface Line {
  trace: Trace;
  /** The run or group. */
  source: string;
  /** What tells it from the source's other lines: its tag or writer. */
  variant: string;
  color: string;
  dash: number[];
}

export function linesOf(loaded: Loaded, sources: readonly Source[]): Line[] {
  const { tags } = loaded.query;
  return sources.flatMap(({ name, color }) =>
    (loaded.traces.get(name) ?? []).map((trace) => {
      const { tag, writer, writers } = trace;
      const variant = [
        tags.length > 1 && tags[tag],
        writers > 1 && (writer === null ? `${writers} writers` : `writer ${writer + 1}`),
      ];
      const dash = DASHES[(tag + (writer ?? 0) * tags.length) % DASHES.length] ?? [];
      return { trace, source: name, variant: variant.filter(Boolean).join(", "), color, dash };
    }),
  );
}

/** Whether it is a curve in its own right, and not a superseded branch or a set of marks. */
export function isCurve({ trace }: Line): boolean {
  return trace.role === "line" || trace.role === "aggregate";
}

export function total(lines: readonly Line[], count: keyof Counts): number {
  return lines.reduce((sum, { trace }) => sum + trace.counts[count], 0);
}
