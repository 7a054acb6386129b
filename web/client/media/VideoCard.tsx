import { useState } from "preact/hooks";
import type { ValueRequest } from "../api/generated";
import { inPixels, type Size } from "../ui/useSize";
import type { MediaProps } from "./mediaCardKind";
import { MediaError } from "./Panes";
import { SampleCard } from "./SampleCards";
import { sampleRequests, useSample } from "./samples";
import { tile } from "./tiles";

const [MIN_SIZE, GAP] = [{ width: 200, height: 150 }, 3];

export function VideoCard(card: MediaProps) {
  return (
    <SampleCard {...card} minSize={MIN_SIZE}>
      {(value, available, pinStep) => {
        const requests = sampleRequests(value);
        const { cell } = tile(requests.length, available, MIN_SIZE, GAP);
        return (
          <div class="videos">
            {requests.map((request, index) => (
              <Video key={index} request={request} size={cell} onPlay={pinStep} />
            ))}
          </div>
        );
      }}
    </SampleCard>
  );
}

function Video({ request, size, onPlay }: { request: ValueRequest; size: Size; onPlay(): void }) {
  const { url, error, contentType } = useSample(request, "video");
  const [broken, setBroken] = useState<string>();
  if (error) return <MediaError>{error}</MediaError>;
  if (!url) return null;
  if (broken === url)
    return <MediaError>the video is broken, or this browser lacks its codec</MediaError>;
  const shared = { src: url, style: inPixels(size), onError: () => setBroken(url) };
  if (contentType === "image/gif") return <img alt={request.tag} {...shared} />;
  return <video controls loop playsInline onPlay={onPlay} {...shared} />;
}
