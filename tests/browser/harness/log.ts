/** Writes event files with chosen values and wall times. */
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  return crc;
});

function maskedCrc(bytes: Uint8Array, from: number, to: number): number {
  let crc = -1;
  for (let i = from; i < to; i++)
    crc = (crc >>> 8) ^ (CRC_TABLE[(crc ^ (bytes[i] ?? 0)) & 255] ?? 0);
  return (((~crc >>> 15) | (~crc << 17)) + 0xa282ead8) >>> 0;
}

export function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) | 128, ...varint(Math.floor(value / 128))];
}

/** A length-delimited field of a protocol buffer. */
export function field(number: number, bytes: number[]): number[] {
  return [(number << 3) | 2, ...varint(bytes.length), ...bytes];
}

/** One event file. Nothing is written until `flush`. */
export class Log {
  readonly path: string;
  private buffer = Buffer.alloc(4096);
  private length = 0;

  /** A point is written `step` seconds after `start`. */
  constructor(
    folder: string,
    private readonly start = 1.7e9,
    name = "test",
  ) {
    mkdirSync(folder, { recursive: true });
    this.path = join(folder, `events.out.tfevents.${start}.${name}`);
    this.event(start, 0, field(3, [...Buffer.from("brain.Event:2")]));
  }

  /** A point for each value, at steps that count up from `first`. */
  curve(tag: string, values: ArrayLike<number>, first = 0, stride = 1): this {
    const summary = Buffer.from(
      field(5, field(1, [...field(1, [...Buffer.from(tag)]), 0x15, 0, 0, 0, 0])),
    );
    for (let i = 0; i < values.length; i++) {
      const step = first + i * stride;
      summary.writeFloatLE(values[i] ?? 0, summary.length - 4);
      this.event(this.start + step, step, summary);
    }
    return this;
  }

  /** One value of any kind: `payload` is the rest of its `Summary.Value`. */
  value(tag: string, step: number, payload: number[]): this {
    this.event(
      this.start + step,
      step,
      field(5, field(1, [...field(1, [...Buffer.from(tag)]), ...payload])),
    );
    return this;
  }

  /** A GraphDef. Each node is its name, its op and its inputs. */
  graph(...nodes: [name: string, op: string, ...inputs: string[]][]): this {
    const encode = (node: string[]) =>
      field(
        1,
        node.flatMap((text, at) => field(Math.min(at + 1, 3), [...Buffer.from(text)])),
      );
    return this.graphDef(nodes.flatMap(encode));
  }

  /** A GraphDef that is encoded already. */
  graphDef(bytes: Iterable<number>): this {
    this.event(this.start, 0, field(4, [...bytes]));
    return this;
  }

  flush(): this {
    appendFileSync(this.path, this.buffer.subarray(0, this.length));
    this.length = 0;
    return this;
  }

  private event(time: number, step: number, what: ArrayLike<number>): void {
    const rest = [0x10, ...varint(step)];
    const size = 9 + rest.length + what.length;
    const [at, payload] = [this.length, this.length + 12];
    this.length = payload + size + 4;
    if (this.length > this.buffer.length)
      this.buffer = Buffer.concat([this.buffer], 2 * this.length);
    const { buffer } = this;
    buffer.writeUInt32LE(size, at);
    buffer.writeUInt32LE(0, at + 4);
    buffer.writeUInt32LE(maskedCrc(buffer, at, at + 8), at + 8);
    buffer[payload] = 0x09;
    buffer.writeDoubleLE(time, payload + 1);
    buffer.set(rest, payload + 9);
    buffer.set(what, payload + 9 + rest.length);
    buffer.writeUInt32LE(maskedCrc(buffer, payload, payload + size), payload + size);
  }
}

export function values(length: number, at: (index: number) => number): number[] {
  return Array.from({ length }, (_, index) => at(index));
}
