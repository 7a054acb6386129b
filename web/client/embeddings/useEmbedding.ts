/** Loads one step of an embedding, and follows t-SNE while the server works on it. */
import { useEffect, useRef, useState } from "preact/hooks";
import { fetchFile, fetchJson } from "../api/client";
import type { EmbeddingLabels, Projection, TsneSettings } from "../api/generated";
import { unpack } from "../api/packed";
import type { Value } from "../media/useSteps";
import { immediately } from "../state/scheduling";
import { useResource } from "../state/useResource";
import type { Column } from "./labels";

export interface Embedding extends Omit<EmbeddingLabels, "columns">, Omit<Projection, "points"> {
  value: Value;
  columns: readonly Column[];
  /** x and y for each point. */
  points: Float32Array;
}

export interface Sprite {
  image: ImageBitmap;
  url: string;
  width: number;
  height: number;
}

interface Wanted {
  value: Value;
  reference: Value;
  tsne: TsneSettings | null;
}

/** While t-SNE is at work and `choice` stays the same, a newly logged step waits its turn. */
export function useEmbedding(latest: Wanted, choice: string) {
  const [shown, setShown] = useState<Embedding>();
  const [progress, setProgress] = useState<Projection["progress"]>(null);
  const held = useRef({ ...latest, choice });
  if (!progress || held.current.choice !== choice) held.current = { ...latest, choice };
  const { value, reference, tsne } = held.current;
  const request = { embedding: value.request, reference: reference.request, tsne };

  const load = async (signal: AbortSignal) => {
    const cancel = () => tsne && fetchJson("embeddings/cancel", request).catch(() => {});
    signal.addEventListener("abort", cancel);
    setProgress(tsne && { stage: "Starting", done: 0 });
    try {
      const project = () => fetchJson("embeddings/projection", request, signal);
      const asked = { embedding: value.request, known: shown?.version ?? "" };
      const [labels, first] = await Promise.all([
        fetchJson("embeddings/labels", asked, signal),
        project(),
      ]);
      const columns = labels.columns ?? shown?.columns ?? [];
      for (let projection = first; !signal.aborted; projection = await project()) {
        const points = new Float32Array(unpack(projection.points));
        if (points.length > 0) setShown({ ...labels, ...projection, value, columns, points });
        if (!projection.progress) return;
        setProgress(projection.progress);
      }
    } finally {
      signal.removeEventListener("abort", cancel);
      if (!signal.aborted) setProgress(null);
    }
  };
  const { error } = useResource({ key: JSON.stringify(request), load }, { schedule: immediately });
  return { shown, progress, error };
}

/** The sprite of what is shown. That of an earlier step stays until it has arrived. */
export function useSprite(shown: Embedding | undefined): { sprite?: Sprite; problem?: string } {
  const load = async (signal: AbortSignal) => {
    if (!shown?.thumbnail) return undefined;
    const file = await fetchFile(
      "media/value",
      shown.value.request,
      ["image", "application/octet"],
      signal,
    );
    const image = await createImageBitmap(file).catch(() => {
      throw new Error("it is no image, or is too large for the browser");
    });
    const [width, height] = shown.thumbnail;
    if (Math.floor(image.width / width) * Math.floor(image.height / height) < shown.count)
      throw new Error("it holds fewer images than there are points");
    return { image, width, height, url: URL.createObjectURL(file) };
  };
  const key = JSON.stringify([shown?.thumbnail, shown?.value.request]);
  const { data, error } = useResource({ key, load }, { schedule: immediately });
  useEffect(() => () => data && URL.revokeObjectURL(data.url), [data]);
  return error ? { problem: `The sprite cannot be shown: ${error}` } : { sprite: data };
}

/** Where a point's thumbnail lies in the sprite. */
export function cornerOf({ image, width, height }: Sprite, point: number): [number, number] {
  const columns = Math.floor(image.width / width);
  return [(point % columns) * width, Math.floor(point / columns) * height];
}
