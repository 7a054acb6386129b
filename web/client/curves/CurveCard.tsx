import "./curves.css";
import { useComputed } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type CardProps, Frame } from "../cards/Frame";
import { formatValue } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { useSize } from "../ui/useSize";
import { Chart } from "./Chart";
import { ChartMenu } from "./ChartMenu";
import { DownloadMenu } from "./DownloadMenu";
import { Feed } from "./data/Feed";
import { isCurve, type Line, linesOf } from "./data/lines";
import { queryOf, sourcesWith } from "./data/query";
import { Notes } from "./Notes";
import { sceneOf } from "./plot/scene";
import * as settings from "./settings";

/** Keeps the last value while `key` stays the same, so that what depends on it is not redone. */
function useStable<T>(value: T, key: string): T {
  return useMemo(() => value, [key]);
}

/** One chart with its title and buttons. It fetches for as long as it exists. */
export function CurveCard({ id, full }: CardProps) {
  const body = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(body);
  const tags = settings.tagsOf(id);
  const feed = useMemo(() => new Feed(), []);
  const sources = useComputed(() => sourcesWith(tags)).value;
  const wanted = queryOf(id);
  const query = useStable(wanted, JSON.stringify(wanted));
  useLayoutEffect(() => () => feed.close(), []);
  useLayoutEffect(() => {
    if (width > 0) feed.want(query, sources, width);
  }, [query, sources, width]);

  const loaded = feed.loaded.value;
  const looks = useStable(sources, sources.map(({ name, color }) => color + name).join());
  const lines = useMemo(() => (loaded ? linesOf(loaded, looks) : []), [loaded, looks]);
  const options = settings.optionsOf(id);
  const [ignoreOutliers, hideSuperseded] = [
    settings.ignoreOutliers.value,
    settings.hideSuperseded.value,
  ];
  const scene = useMemo(() => {
    if (!loaded) return null;
    const { xAxis, logX, logY, xLimits } = loaded.query;
    // A zoom shows at once, from the points at hand. Zooming out to fit has to wait for the rest.
    const x = xAxis === query.xAxis && !options.x.includes(null) ? options.x : xLimits;
    const drawn = lines.filter(({ trace }) => !hideSuperseded || trace.role !== "superseded");
    return sceneOf(drawn, { xAxis, logX, logY, x, y: options.y, ignoreOutliers });
  }, [lines, [...options.x, ...options.y].join(), ignoreOutliers, hideSuperseded]);

  const zoomed = [...options.x, ...options.y].some((end) => end !== null);
  const message = feed.error.value || (sources.length === 0 && "No shown run has this tag.");
  const actions = (
    <>
      {zoomed && (
        <IconButton
          icon="reset"
          label="Reset the zoom"
          onClick={() => settings.changeOptions(id, { x: settings.FIT, y: settings.FIT })}
        />
      )}
      <IconButton
        icon="log"
        label="Logarithmic y axis"
        pressed={query.logY}
        onClick={() => settings.changeOptions(id, { flipLog: !options.flipLog })}
      />
      <ChartMenu id={id} />
      {scene && <DownloadMenu id={id} scene={scene} />}
    </>
  );
  const status = zoomed ? <span class="last-value">zoomed</span> : <LastValue lines={lines} />;
  return (
    <Frame id={id} full={full} title={tags.join(", ")} status={status} actions={actions}>
      <div class="card-body" ref={body}>
        {message ? (
          <p class="notice">{message}</p>
        ) : (
          scene && width > 0 && <Chart id={id} scene={scene} width={width} height={height} />
        )}
      </div>
      {scene && <Notes id={id} lines={lines} scene={scene} />}
    </Frame>
  );
}

/** The latest value, where a chart has just one curve. */
function LastValue({ lines }: { lines: readonly Line[] }) {
  const [only, other] = lines.filter(isCurve);
  const value = only?.trace.raw.at(-1);
  if (other || value === undefined) return null;
  return (
    <span class="last-value" title="Last value">
      {formatValue(value)}
    </span>
  );
}
