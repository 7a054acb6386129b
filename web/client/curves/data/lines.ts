/** Gives each trace its name, colour and dash pattern. */

import type { Counts } from "../../api/generated";
import type { Trace } from "../../api/traces";
import type { Source } from "../../runs/groups";
import { dashOf } from "./dashes";
import type { Loaded } from "./TraceLoader";

export interface Line {
  trace: Trace;
  /** The run or group. */
  source: string;
  /** The tag, part or writer that distinguishes this line from the source's other lines. */
  variant: string;
  color: string;
  dash: number[];
  /** Whether it is drawn faintly, behind the other lines. */
  pale?: boolean;
}

/** With more sources than this, dashes alone do not tell validation from training. */
const MAX_BOLD_PAIRS = 12;

export function linesOf(loaded: Loaded, sources: readonly Source[]): Line[] {
  const { tags, rawValidation } = loaded.query;
  const palesTraining = rawValidation && sources.length > MAX_BOLD_PAIRS;
  const tracesOf = ({ name }: Source) => loaded.traces.get(name) ?? [];
  const parts = [...new Set(sources.flatMap(tracesOf).map(({ part = "" }) => part))].sort();
  return sources.flatMap((source) =>
    tracesOf(source).map((trace) => {
      const [{ name, color }, { tag, part = "", writer, writers }] = [source, trace];
      const variant = [
        tags.length > 1 && tags[tag],
        part,
        writers > 1 && (writer === null ? `${writers} writers` : `writer ${writer + 1}`),
      ];
      const series = tag * parts.length + parts.indexOf(part);
      const dash = dashOf({ tag: series, writer }, tags.length * parts.length);
      return {
        trace,
        source: name,
        variant: variant.filter(Boolean).join(", "),
        color,
        dash,
        pale: palesTraining && tag === 0,
      };
    }),
  );
}

/** Whether the line is a curve, rather than a superseded branch or a set of markers. */
export function isCurve({ trace }: Line): boolean {
  return trace.role === "line" || trace.role === "aggregate";
}

export function total(lines: readonly Line[], count: keyof Counts): number {
  return lines.reduce((sum, { trace }) => sum + trace.counts[count], 0);
}

/** The x axis that stands for the step, if every curve's tracker declares the same. */
export function sharedAxis(lines: readonly Line[]): string | undefined {
  const axes = new Set(lines.filter(isCurve).map(({ trace }) => trace.declaredAxis));
  return axes.size === 1 ? [...axes][0] : undefined;
}
