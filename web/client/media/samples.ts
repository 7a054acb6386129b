/** Loads the images, audio clips or videos of one logged value. */
import { useEffect, useMemo } from "preact/hooks";
import { fetchFile } from "../api/client";
import type { ValueRequest } from "../api/generated";
import { immediately } from "../state/scheduling";
import { useResource } from "../state/useResource";
import type { Value } from "./useSteps";

const FORMATS = {
  image: "PNG, JPEG, GIF, WebP or BMP",
  audio: "WAV, MP3, Ogg or FLAC",
  video: "MP4, WebM, Ogg or GIF",
};
/** A video may be an animated image, and an Ogg file is served as audio whatever it holds. */
const ALSO_VIDEO = ["image/gif", "audio/ogg"];
/** The server's type for an unknown format, and for a format that could run a script. */
const UNKNOWN = "application/octet-stream";

/** A malformed value has no samples. The first sample is requested anyway, to get the error. */
export function sampleRequests({ request, samples }: Value): ValueRequest[] {
  return Array.from({ length: Math.max(samples, 1) }, (_, sample) => ({ ...request, sample }));
}

/** Loads a whole sample, and returns an object URL for it. */
export function useSample(request: ValueRequest, type: keyof typeof FORMATS) {
  const load = async (signal: AbortSignal) => {
    const file = await fetchFile(
      "media/value",
      request,
      [...Object.keys(FORMATS), UNKNOWN],
      signal,
    );
    if (file.type.startsWith(type) || (type === "video" && ALSO_VIDEO.includes(file.type)))
      return file;
    throw new Error(`it is not ${FORMATS[type]}`);
  };
  const { data, error } = useResource(
    { key: JSON.stringify(request), load },
    { schedule: immediately },
  );
  const url = useMemo(() => data && URL.createObjectURL(data), [data]);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  return { url, error, contentType: data?.type };
}
