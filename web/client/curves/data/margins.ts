/** Turns the lines of a margin chart's lower and upper tags into a band around its value's line. */

import type { Margin } from "../../api/generated";
import { at, type Trace } from "../../api/traces";
import { isCurve, type Line } from "./lines";

/** Interpolates `edge` at each of `xs`. The result is NaN outside the range of `edge`. */
function interpolate(edge: Trace, xs: Trace["x"]): Float64Array {
  let next = 0;
  return Float64Array.from(xs, (x) => {
    if (next > 0 && at(edge.x, next - 1) >= x) next = 0;
    while (at(edge.x, next) < x) next++;
    const [x1, y1] = [at(edge.x, next), at(edge.smooth, next)];
    const [x0, y0] = [at(edge.x, next - 1), at(edge.smooth, next - 1)];
    return x1 === x ? y1 : y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
  });
}

export function withMargins(
  lines: Line[],
  tags: readonly string[],
  margins: readonly Margin[],
): Line[] {
  const tagOf = (line: Line) => tags[line.trace.tag];
  const key = (line: Line, tag = tagOf(line)) =>
    JSON.stringify([line.source, line.trace.part, line.trace.writer, tag]);
  const curves = new Map(lines.filter(isCurve).map((line) => [key(line), line]));
  const used = new Set<Line>();
  const banded = lines.map((line) => {
    const margin = margins.find(({ value }) => value === tagOf(line));
    if (!margin || !isCurve(line)) return line;
    const [lower, upper] = [margin.lower, margin.upper].map((tag) => curves.get(key(line, tag)));
    if (!lower || !upper) return line;
    used.add(lower).add(upper);
    const [low, high] = [
      interpolate(lower.trace, line.trace.x),
      interpolate(upper.trace, line.trace.x),
    ];
    return { ...line, trace: { ...line.trace, low, high } };
  });
  return banded.filter((line) => !used.has(line));
}
