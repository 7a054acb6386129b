import { useState } from "preact/hooks";
import { urlOf } from "../api/client";
import type { ValueRequest } from "../api/generated";
import { Select } from "../ui/fields";
import { inPixels, type Size } from "../ui/useSize";
import { MediaError } from "./Panes";
import { sampleRequests, useSample } from "./samples";
import { magnification } from "./settings";
import { tile } from "./tiles";
import type { Value } from "./useSteps";

const GAP = 3;
/** Images are not shrunk below this size. The pane scrolls instead. */
const MIN_SIDE = 24;

interface Props {
  value: Value;
  available: Size;
  /** 0 fits the images to the pane. */
  zoom: number;
  onClick: (() => void) | undefined;
}

/** Scrolls the card's other panes to the same position. */
function scrollTogether({ currentTarget: moved }: { currentTarget: HTMLElement }): void {
  for (const pane of moved.closest("article")?.querySelectorAll(".images") ?? []) {
    if (pane !== moved && moved.matches(":hover, :focus"))
      pane.scrollTo(moved.scrollLeft, moved.scrollTop);
  }
}

/**
 * Every image of one value. Elements are reused across steps, so the old image stays until the new
 * image loads.
 */
export function Images({ value, available, zoom, onClick }: Props) {
  const [natural, setNatural] = useState<Size>({ width: 1, height: 1 });
  const requests = sampleRequests(value);
  const minSize = MIN_SIDE / Math.max(natural.width, natural.height);
  const scale = zoom || Math.max(tile(requests.length, available, natural, GAP).scale, minSize);
  const size = {
    width: Math.floor(natural.width * scale) || 1,
    height: Math.floor(natural.height * scale) || 1,
  };
  return (
    // biome-ignore lint/a11y: the card's "Full size" button does the same from the keyboard
    <div class={scale >= 1 ? "images crisp" : "images"} onScroll={scrollTogether} onClick={onClick}>
      {requests.map((request, index) => (
        <Image
          key={index}
          request={request}
          size={size}
          label={`Sample ${index + 1} of ${requests.length}`}
          onSize={index === 0 ? setNatural : undefined}
        />
      ))}
    </div>
  );
}

interface ImageProps {
  request: ValueRequest;
  size: Size;
  label: string;
  onSize?: (size: Size) => void;
}

function Image(props: ImageProps) {
  const url = urlOf("media/value", props.request);
  const [failedUrl, setFailedUrl] = useState("");
  if (failedUrl === url) return <RetriedImage {...props} />;
  return <Img {...props} url={url} onError={() => setFailedUrl(url)} />;
}

/** An `img` element neither says why it failed nor tries again, so this loads the image itself. */
function RetriedImage(props: ImageProps) {
  const { url, error } = useSample(props.request, "image");
  const [broken, setBroken] = useState(false);
  if (error || broken) return <MediaError>{error ?? "the image is broken"}</MediaError>;
  return url ? <Img {...props} url={url} onError={() => setBroken(true)} /> : null;
}

function Img({ url, size, label, onSize, onError }: ImageProps & { url: string; onError(): void }) {
  return (
    <img
      src={url}
      alt={label}
      loading="lazy"
      style={inPixels(size)}
      onLoad={({ currentTarget: { naturalWidth: width, naturalHeight: height } }) =>
        onSize?.({ width, height })
      }
      onError={onError}
    />
  );
}

const ZOOMS = [0, 1, 2, 4, 8, 16, 32].map((zoom) => [zoom, zoom ? `${zoom}×` : "Fit"] as const);

export function Magnifier() {
  return <Select label="Zoom" value={magnification} choices={ZOOMS} />;
}
