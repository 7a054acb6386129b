import { Refusal, request } from "../state/api";
import type { Value } from "./useSteps";

/** A value that is malformed counts no samples. Its first is asked for anyway, to learn why. */
export function samplePaths({ path, samples }: Value): string[] {
  return Array.from({ length: Math.max(samples, 1) }, (_, sample) => `${path}&sample=${sample}`);
}

/** The server gives no type to bytes that could run a script, or that it does not know. */
export async function fetchSample(path: string, type: "image" | "audio"): Promise<Blob> {
  const bytes = await (await request(path)).blob();
  if (bytes.type.startsWith(type)) return bytes;
  const known = type === "image" ? "PNG, JPEG, GIF, WebP or BMP" : "WAV, MP3, Ogg or FLAC";
  throw new Refusal(`it is not ${known}`);
}
