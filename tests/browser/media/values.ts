/** Payloads for `Log.value`, in the tensor form that TensorFlow 2 writes. */
import { crc32, deflateSync } from "node:zlib";
import { field, varint } from "../harness/log";

const [DOUBLE, STRING] = [2, 7];

function tensor(plugin: string, type: number, shape: number[], content: number[]): number[] {
  const dimensions = shape.flatMap((size) => field(2, [8, ...varint(size)]));
  const metadata = field(9, field(1, field(1, [...Buffer.from(plugin)])));
  return [...metadata, ...field(8, [8, type, ...field(2, dimensions), ...content])];
}

export function strings(plugin: string, shape: number[], items: (string | Buffer)[]): number[] {
  const bytes = (item: string | Buffer) => (typeof item === "string" ? Buffer.from(item) : item);
  return tensor(
    plugin,
    STRING,
    shape,
    items.flatMap((item) => field(8, [...bytes(item)])),
  );
}

export function numbers(plugin: string, rows: number[][], width: number): number[] {
  const content = new Uint8Array(Float64Array.from(rows.flat()).buffer);
  return tensor(plugin, DOUBLE, [rows.length, width], field(4, [...content]));
}

export const text = (markdown: string) => strings("text", [], [markdown]);

export const images = (...samples: (string | Buffer)[]) =>
  strings("images", [2 + samples.length], ["2", "2", ...samples]);

/** Each bucket is its left edge, right edge and count. */
export const histogram = (...buckets: number[][]) => numbers("histograms", buckets, 3);

/** Two pixels wide and one high: this shade of grey, then white. */
export function png(grey: number): Buffer {
  const word = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type: string, ...parts: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", word(2), word(1), Buffer.of(8, 0, 0, 0, 0)),
    chunk("IDAT", deflateSync(Buffer.of(0, grey, 255))),
    chunk("IEND"),
  ]);
}

/** One pixel that alternates between black and white. */
export function blinkingGif(): Buffer {
  const frame = (code: string) => `21f90400140000002c0000000001000100000202${code}0100`;
  const loop = `21ff0b${Buffer.from("NETSCAPE2.0").toString("hex")}0301000000`;
  return Buffer.from(
    `47494638396101000100800000000000ffffff${loop}${frame("44")}${frame("4c")}3b`,
    "hex",
  );
}
