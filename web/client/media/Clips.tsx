import { useEffect, useMemo, useState } from "preact/hooks";
import { useAnswer } from "../state/answers";
import { fetchSample, samplePaths } from "./bytes";
import { Fault } from "./Panes";
import type { Value } from "./useSteps";

/** A player for each sample of one value. */
export function Clips({ value, onPlay }: { value: Value; onPlay(): void }) {
  return (
    <div class="clips">
      {samplePaths(value).map((path, index) => (
        <Clip key={index} path={path} onPlay={onPlay} />
      ))}
    </div>
  );
}

/** It is fetched whole, since a player can seek only in what it could get a range of. */
function Clip({ path, onPlay }: { path: string; onPlay(): void }) {
  const { value, error } = useAnswer(path, () => fetchSample(path, "audio"));
  const [broken, setBroken] = useState("");
  const address = useMemo(() => value && URL.createObjectURL(value), [value]);
  useEffect(() => () => address && URL.revokeObjectURL(address), [address]);
  if (error || broken === address) return <Fault>{error ?? "the clip is broken"}</Fault>;
  // biome-ignore lint/a11y/useMediaCaption: a log holds no captions
  return <audio controls src={address} onPlay={onPlay} onError={() => setBroken(address ?? "")} />;
}
