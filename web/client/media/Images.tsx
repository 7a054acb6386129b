import { useState } from "preact/hooks";
import { useAnswer } from "../state/answers";
import { connected } from "../state/live";
import { Select } from "../ui/fields";
import { inPixels, type Size } from "../ui/useSize";
import { fetchSample, samplePaths } from "./bytes";
import { Fault } from "./Panes";
import { magnification } from "./settings";
import { tile } from "./tiles";
import type { Value } from "./useSteps";

const GAP = 3;
/** Samples that would be smaller than this scroll instead. */
const LEAST_SIDE = 24;

interface Props {
  value: Value;
  room: Size;
  /** With 0, the samples fit the room. */
  zoom: number;
  onClick: (() => void) | undefined;
}

/** Scrolls the card's other panes along, so that they show the same place. */
function scrollTogether({ currentTarget: moved }: { currentTarget: HTMLElement }): void {
  for (const pane of moved.closest("article")?.querySelectorAll(".images") ?? []) {
    if (pane !== moved && moved.matches(":hover, :focus"))
      pane.scrollTo(moved.scrollLeft, moved.scrollTop);
  }
}

/** Every sample of one value. An element outlives its step, so the old image stays until the new one comes. */
export function Images({ value, room, zoom, onClick }: Props) {
  const [natural, setNatural] = useState<Size>({ width: 1, height: 1 });
  const paths = samplePaths(value);
  const least = LEAST_SIDE / Math.max(natural.width, natural.height);
  const scale = zoom || Math.max(tile(paths.length, room, natural, GAP).scale, least);
  const size = {
    width: Math.floor(natural.width * scale) || 1,
    height: Math.floor(natural.height * scale) || 1,
  };
  return (
    // biome-ignore lint/a11y: the card's "Full size" button does the same from the keyboard
    <div class={scale >= 1 ? "images crisp" : "images"} onScroll={scrollTogether} onClick={onClick}>
      {paths.map((path, index) => (
        <Image
          key={index}
          path={path}
          size={size}
          label={`Sample ${index + 1} of ${paths.length}`}
          onSize={index === 0 ? setNatural : undefined}
        />
      ))}
    </div>
  );
}

function Image(props: { path: string; size: Size; label: string; onSize?: (size: Size) => void }) {
  const { path, size, label, onSize } = props;
  // What failed while the server was away is tried again when it is back.
  const attempt = `${connected.value} ${path}`;
  const [failed, setFailed] = useState("");
  if (failed === attempt) return <WhyBroken path={path} />;
  return (
    <img
      src={`api/${path}`}
      alt={label}
      loading="lazy"
      style={inPixels(size)}
      onLoad={({ currentTarget: { naturalWidth: width, naturalHeight: height } }) =>
        onSize?.({ width, height })
      }
      onError={() => setFailed(attempt)}
    />
  );
}

/** An `img` is not told why it failed, so this asks again. */
function WhyBroken({ path }: { path: string }) {
  const { value, error } = useAnswer(path, () => fetchSample(path, "image"));
  return value || error ? <Fault>{error ?? "the image is broken"}</Fault> : null;
}

const ZOOMS = [0, 1, 2, 4, 8, 16, 32].map((zoom) => [zoom, zoom ? `${zoom}×` : "Fit"] as const);

export function Magnifier() {
  return <Select label="Zoom" value={magnification} choices={ZOOMS} />;
}
