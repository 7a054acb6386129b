/** Decodes the answer of `api/chart`, whose layout `board/src/http/api/wire.rs` describes. */
import type { TraceHeader } from "./generated";

export type Column = Float32Array | Float64Array;

export interface Trace extends Omit<TraceHeader, "columns"> {
  x: Column | Int32Array;
  raw: Column;
  /** The same array as `raw` if nothing was smoothed. */
  smooth: Column;
  step?: Int32Array | BigInt64Array;
  elapsed?: Column;
  /** An aggregate's band, and how many runs each point has. */
  low?: Column;
  high?: Column;
  members?: Column;
  /** The distance from `raw` to either edge, if the band is symmetric. */
  halfWidth?: Column;
  /** Narrower bands inside the band from `low` to `high`. */
  inner?: [low: Column, high: Column][];
  /** Whether a NaN is drawn as a gap, with no marker. */
  gaps?: boolean;
}

const ARRAYS = { f32: Float32Array, f64: Float64Array, i32: Int32Array, i64: BigInt64Array };

/** Throws if the bytes do not have that layout. */
export function decodeTraces(
  buffer: ArrayBuffer,
  parseHeaders: (json: string) => TraceHeader[],
): Trace[] {
  const aligned = (offset: number) => Math.ceil(offset / 8) * 8;
  const size = new DataView(buffer).getUint32(0, true);
  const headers = parseHeaders(new TextDecoder().decode(new Uint8Array(buffer, 4, size)));
  let offset = aligned(4 + size);
  return headers.map(({ columns, ...header }) => {
    const arrays = columns.map(([name, type]) => {
      const array = new ARRAYS[type](buffer, offset, header.length);
      offset = aligned(offset + array.byteLength);
      return [name, array];
    });
    const trace: Trace = { ...header, ...Object.fromEntries(arrays) };
    const { raw, step } = trace;
    if (!raw || !(trace.x ?? step)) throw new RangeError("a trace lacks a column");
    trace.x ??= step instanceof Int32Array ? step : Float64Array.from(step ?? [], Number);
    trace.smooth ??= raw;
    return trace;
  });
}

/** An element whose index is known to be in range. */
export function at(column: ArrayLike<number>, index: number): number {
  return column[index] as number;
}

/** A trace that the page builds from data other than scalars. */
export function makeTrace(x: Column, y: Column, extra: Partial<Trace> = {}): Trace {
  const counts = { nan: 0, infinite: 0, nonPositive: 0, unplaced: 0, superseded: 0 };
  const header = { source: 0, tag: 0, writer: 0, writers: 1, breaks: [], restarts: [], start: 0 };
  return { ...header, role: "line", counts, length: x.length, x, raw: y, smooth: y, ...extra };
}
