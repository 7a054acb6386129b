import "./curves.css";
import { useComputed } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type CardProps, Frame } from "../cards/Frame";
import { isPair } from "../cards/ids";
import { NodeLink } from "../graph/overlay/NodeLink";
import type { Source } from "../runs/groups";
import { NotInSelection } from "../runs/Unselected";
import { hasTag, revisionKey } from "../state/overview";
import { ErrorNotice } from "../ui/errors";
import { formatValue } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { useSize } from "../ui/useSize";
import { aliasesOf } from "./aliases";
import { Chart, ResetZoom } from "./Chart";
import { ChartFooter } from "./ChartFooter";
import { ChartMenu } from "./ChartMenu";
import { DownloadMenu } from "./DownloadMenu";
import { isCurve, type Line, linesOf, sharedAxis } from "./data/lines";
import { withMargins } from "./data/margins";
import { queryOf, sourcesWith } from "./data/query";
import { TraceLoader } from "./data/TraceLoader";
import { type Flag, findingFlags, xOfFlag } from "./flags";
import { layoutChartsById } from "./layout";
import { sceneOf } from "./plot/scene";
import * as settings from "./settings";

/** Returns the same object while `key` is unchanged, so that dependent hooks do not run again. */
function useStable<T>(value: T, key: string): T {
  return useMemo(() => value, [key]);
}

interface Props extends CardProps {
  /** The sources to draw, in place of the selected runs. */
  only?: readonly Source[];
  /** The flags to draw, in place of the findings. */
  flags?: readonly Flag[];
  /** Other spellings of the tag, in place of those that the user added. */
  aliases?: readonly string[];
}

/** One chart with its title and buttons. */
export function CurveCard({ id, full, only, ...props }: Props) {
  const body = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(body);
  const loader = useMemo(() => new TraceLoader(), []);
  const shown = useComputed(() => sourcesWith([...settings.tagsOf(id), ...aliasesOf(id)])).value;
  const sources =
    useStable(
      only,
      JSON.stringify(only?.map(({ color, name, runs }) => [color, name, revisionKey(runs)])),
    ) ?? shown;
  const wanted = { ...queryOf(id), aliases: props.aliases ?? aliasesOf(id) };
  const query = useStable(wanted, JSON.stringify(wanted));
  useLayoutEffect(() => () => loader.close(), []);
  useLayoutEffect(() => {
    if (width > 0) loader.request(query, sources, width);
  }, [query, sources, width]);

  const { data: loaded, error } = loader.result.value;
  const styledSources = useStable(sources, sources.map(({ name, color }) => color + name).join());
  const layoutChart = layoutChartsById.value.get(id);
  const lines = useMemo(() => {
    const plain = loaded ? linesOf(loaded, styledSources) : [];
    return loaded && layoutChart
      ? withMargins(plain, loaded.query.tags, layoutChart.margins)
      : plain;
  }, [loaded, styledSources, layoutChart]);
  const options = settings.optionsOf(id);
  const [ignoreOutliers, hideSuperseded] = [
    settings.ignoreOutliers.value,
    settings.hideSuperseded.value,
  ];
  const fits = only || !settings.isOfMainLosses(id) ? undefined : options.showsAll ? "all" : "most";
  const flags = props.flags ?? findingFlags([...query.tags, ...query.aliases], sources);
  const drawn = useMemo(
    () => lines.filter(({ trace }) => !hideSuperseded || trace.role !== "superseded"),
    [lines, hideSuperseded],
  );
  const scene = useMemo(() => {
    if (!loaded) return null;
    const { xAxis, logX, logY, xLimits } = loaded.query;
    // A zoom is drawn at once from the loaded points. Resetting the zoom waits for new points.
    const x = xAxis === query.xAxis && !options.x.includes(null) ? options.x : xLimits;
    const placed = flags.map((flag) => ({
      x: xOfFlag(flag, lines, xAxis),
      severity: flag.severity,
    }));
    return {
      ...sceneOf(drawn, {
        xAxis: sharedAxis(lines) ?? xAxis,
        logX,
        logY,
        x,
        y: options.y,
        ignoreOutliers,
        fits,
      }),
      flags: placed,
    };
  }, [drawn, [...options.x, ...options.y].join(), ignoreOutliers, fits, JSON.stringify(flags)]);

  const title = layoutChart?.title ?? query.tags.join(", ");
  const actions = (
    <>
      <IconButton
        icon="log"
        label="Logarithmic y axis"
        pressed={query.logY}
        onClick={() => settings.changeOptions(id, { flipLog: !options.flipLog })}
      />
      <NodeLink kind="scalars" tags={query.tags} />
      <ChartMenu id={id} />
      {scene && <DownloadMenu id={id} scene={scene} sources={sources} />}
    </>
  );
  const status = settings.isZoomed(id) ? (
    <ResetZoom id={id} />
  ) : (
    !error && <LastValue id={id} lines={lines} />
  );
  return (
    <Frame id={id} full={full} title={title} status={status} actions={actions}>
      <div class="card-body" ref={body}>
        {error ? (
          <ErrorNotice error={error} />
        ) : sources.length === 0 ? (
          <NotInSelection
            what="this tag"
            has={(run) => query.tags.some((tag) => hasTag(run.tags, tag))}
          />
        ) : (
          scene &&
          width > 0 && <Chart id={id} title={title} scene={scene} width={width} height={height} />
        )}
      </div>
      {scene && !error && (
        <ChartFooter flags={flags} id={id} lines={lines} scene={scene} offersAliases={!only} />
      )}
    </Frame>
  );
}

/** The latest value, where a chart has just one curve, or one of training and one of validation. */
function LastValue({ id, lines }: { id: string; lines: readonly Line[] }) {
  const curves = lines.filter(isCurve);
  const [first, second, third] = curves;
  const isOnePair =
    isPair(id) &&
    !third &&
    first?.source === second?.source &&
    first?.trace.tag !== second?.trace.tag;
  const values = curves.flatMap(({ trace }) => trace.raw.at(-1) ?? []);
  if (values.length === 0 || (second && !isOnePair)) return null;
  return (
    <span class="last-value" title={second ? "Last values" : "Last value"}>
      {values.map((value) => formatValue(value)).join(", ")}
    </span>
  );
}
