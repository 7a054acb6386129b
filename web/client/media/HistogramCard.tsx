import { useMemo, useRef } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { Ridges as Histograms, Ridge } from "../api/generated";
import { Frame } from "../cards/Frame";
import { ResetZoom } from "../curves/Chart";
import { LimitFields } from "../curves/ChartMenu";
import { isZoomed, optionsOf } from "../curves/settings";
import type { TooltipColumns } from "../curves/Tooltip";
import { NodeLink } from "../graph/overlay/NodeLink";
import { type Run, revisionKey } from "../state/overview";
import { extentOf, FIT, fit } from "../ui/axis/scale";
import { formatStep, formatValue } from "../ui/format";
import { Icon, IconButton } from "../ui/Icon";
import { Popover } from "../ui/Popover";
import type { Size } from "../ui/useSize";
import { useSize } from "../ui/useSize";
import { bandsOf } from "./histograms";
import { type MediaProps, mediaCardKind } from "./mediaCardKind";
import { Overlay } from "./Overlay";
import { MediaErrors, NoRun, Panes, useRuns } from "./Panes";
import { Ridges } from "./Ridges";
import { asBands } from "./settings";
import { capacity } from "./tiles";
import { usePerRun } from "./usePerRun";

const MAX_RUNS = 6;
const MIN_PANE = { width: 165, height: 150 };
const QUANTILES = { min: 0, "16%": 2, median: 4, "84%": 6, max: 8 };

function HistogramCard(card: MediaProps) {
  const body = useRef<HTMLDivElement>(null);
  const available = useSize(body);
  const bands = asBands.value;
  const { runs, pager } = useRuns(
    card,
    Math.min(MAX_RUNS, bands ? Infinity : capacity(available, MIN_PANE)),
  );
  const detail = card.full ? 2 : 1;
  const request = {
    tag: card.tag,
    limits: optionsOf(card.id).x,
    values: optionsOf(card.id).y,
    ...(bands ? { most: 300 * detail, bins: 0 } : { most: 24 * detail, bins: 15 + 16 * detail }),
  };
  const { requests, byRun, errors } = usePerRun({
    requests:
      available.width > 0
        ? runs.map(({ id, name }) => [name, { ...request, run: id }] as const)
        : [],
    revision: revisionKey(runs),
    load: (request, signal) => fetchJson("media/histograms", request, signal),
    errorIn: ({ error }) => error,
  });
  // Histograms that were loaded for the other kind of plot cannot be drawn.
  const found = requests?.every(([, { bins }]) => (bins === 0) === bands) ? byRun : undefined;
  const actions = (
    <>
      <NodeLink kind="histograms" tags={[card.tag]} />
      <Popover class="icon-button" label="Limits" buttonContent={<Icon name="settings" />}>
        {() => (
          <>
            <h3>Axis limits</h3>
            <LimitFields id={card.id} axis="y" name="value" />
            <LimitFields id={card.id} axis="x" name="step" />
          </>
        )}
      </Popover>
      <IconButton
        icon="bands"
        label="Quantile bands"
        pressed={bands}
        onClick={() => {
          asBands.value = !bands;
        }}
      />
    </>
  );
  return (
    <Frame
      {...card}
      title={card.tag}
      actions={actions}
      status={isZoomed(card.id) && <ResetZoom id={card.id} />}
    >
      <div class={bands ? "card-body" : "card-body inset"} ref={body}>
        {bands ? (
          found && <Bands card={card} available={available} runs={runs} found={found} />
        ) : (
          <Panes card={card} runs={runs} available={available} shape={MIN_PANE}>
            {(run, size) => {
              const own = found?.get(run.name);
              return own && <Ridges id={card.id} run={run} histograms={own} size={size} />;
            }}
          </Panes>
        )}
      </div>
      <MediaErrors errors={errors} />
      <footer class="media-footer">
        <span class="steps clip">{summaryOf([...(found?.values() ?? [])])}</span>
        {pager}
      </footer>
    </Frame>
  );
}

/** Describes what the plot omits. */
function summaryOf(all: Histograms[]): string {
  const [longest] = all.toSorted((a, b) => b.total - a.total);
  const stepsWhere = (holds: (ridge: Ridge, range: Histograms["range"]) => unknown) =>
    new Set(
      all.flatMap(({ range, ridges }) =>
        ridges.filter((ridge) => holds(ridge, range)).map(({ step }) => step),
      ),
    ).size;
  const empty = stepsWhere(({ quantiles }) => !quantiles);
  const outlying = stepsWhere(({ quantiles }, range) =>
    quantiles?.some((value) => range && (value < range[0] || value > range[1])),
  );
  const picked = longest && longest.ridges.length < longest.total && !longest.error;
  return [
    picked && `${longest.ridges.length} of ${longest.total.toLocaleString("en")} steps`,
    outlying > 0 && `${outlying} beyond the axis`,
    empty > 0 && `${empty} empty`,
  ]
    .filter(Boolean)
    .join(", ");
}

interface BandsProps {
  card: MediaProps;
  available: Size;
  runs: readonly Run[];
  found: ReadonlyMap<string, Histograms>;
}

function Bands({ found, ...props }: BandsProps) {
  const traces = useMemo(
    () => new Map([...found].map(([run, own]) => [run, bandsOf(own)])),
    [found],
  );
  if (props.runs.length === 0) return <NoRun {...props.card} />;
  const y = fit(
    extentOf([...found.values()].flatMap(({ range }) => range ?? [])),
    false,
    0.04,
    optionsOf(props.card.id).y,
  );
  const ridgeOf = (run: string, index: number) => found.get(run)?.ridges[index];
  const columns: TooltipColumns = Object.entries(QUANTILES).map(([name, rank]) => [
    name,
    ({ line, index }) => {
      const value = ridgeOf(line.source, index)?.quantiles?.[rank];
      return value === undefined ? "–" : formatValue(value, 4);
    },
  ]);
  columns.push(["step", ({ line, index }) => formatStep(ridgeOf(line.source, index)?.step ?? "")]);
  return (
    <Overlay {...props} traces={traces} columns={columns} xAxis="step" x={FIT} y={[y.min, y.max]} />
  );
}

export const histogramCards = mediaCardKind("histograms", "Histograms", HistogramCard);
