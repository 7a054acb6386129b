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
  const [failure, setFailure] = useState<{ url?: string; reason: string }>();
  const reason = error ?? (failure?.url === url ? failure?.reason : undefined);
  if (reason) return <MediaError>{reason}</MediaError>;
  return (
    // biome-ignore lint/a11y/useMediaCaption: a log holds no captions
    <audio
      controls
      src={url}
      onPlay={onPlay}
      onError={({ currentTarget }) => setFailure({ url, reason: reasonFor(currentTarget) })}
    />
  );
}

/** Firefox reports a missing audio device, as on a remote desktop, as a decoding error. */
function reasonFor({ error }: HTMLAudioElement): string {
  const noDevice = error?.message.includes("MediaSinkAudioError");
  return noDevice ? "the browser has no audio output" : "the clip is broken";
}
