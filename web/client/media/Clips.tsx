import { useState } from "preact/hooks";
import type { ValueRequest } from "../api/generated";
import { MediaError } from "./Panes";
import { sampleRequests, useSample } from "./samples";
import type { Value } from "./useSteps";

/** A player for each sample of one value. */
export function Clips({ value, onPlay }: { value: Value; onPlay(): void }) {
  return (
    <div class="clips">
      {sampleRequests(value).map((request, index) => (
        <Clip key={index} request={request} onPlay={onPlay} />
      ))}
    </div>
  );
}

/** The clip is loaded whole, since a player cannot seek in a URL that does not serve ranges. */
function Clip({ request, onPlay }: { request: ValueRequest; onPlay(): void }) {
  const { url, error } = useSample(request, "audio");
  const [brokenUrl, setBrokenUrl] = useState("");
  if (error || brokenUrl === url) return <MediaError>{error ?? "the clip is broken"}</MediaError>;
  // biome-ignore lint/a11y/useMediaCaption: a log holds no captions
  return <audio controls src={url} onPlay={onPlay} onError={() => setBrokenUrl(url ?? "")} />;
}
