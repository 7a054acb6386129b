import { useMemo, useRef } from "preact/hooks";
import { fetchValue } from "../api/client";
import type { PrCurve } from "../api/generated";
import { makeTrace } from "../api/traces";
import { Frame } from "../cards/Frame";
import { ResetZoom } from "../curves/Chart";
import { isZoomed } from "../curves/settings";
import type { TooltipColumns } from "../curves/Tooltip";
import { formatStep, formatValue } from "../ui/format";
import { useSize } from "../ui/useSize";
import { type MediaProps, mediaCardKind } from "./mediaCardKind";
import { Overlay } from "./Overlay";
import { MediaErrors, NoRun, useRuns } from "./Panes";
import { usePerRun } from "./usePerRun";
import { useSteps } from "./useSteps";

const COLUMNS: Record<keyof PrCurve, string> = {
  thresholds: "threshold",
  precision: "precision",
  recall: "recall",
  true_positives: "TP",
  false_positives: "FP",
  true_negatives: "TN",
  false_negatives: "FN",
};

const MAX_RUNS = 12;

/** Precision against recall, for each run at one step. */
function PrCard(card: MediaProps) {
  const body = useRef<HTMLDivElement>(null);
  const available = useSize(body);
  const { runs, pager } = useRuns(card, MAX_RUNS);
  const { valueIn, slider, error } = useSteps(card, runs);
  const values = new Map(runs.map((run) => [run.name, valueIn(run)]));
  const { byRun: curves, errors } = usePerRun({
    requests: [...values].flatMap(([run, value]) => (value ? [[run, value.request] as const] : [])),
    load: (request, signal) => fetchValue("PrCurve", request, signal),
  });
  const traces = useMemo(() => {
    const numbers = (list: PrCurve["recall"]) => Float64Array.from(list, Number);
    const traceOf = ({ recall, precision }: PrCurve) =>
      makeTrace(numbers(recall), numbers(precision));
    return new Map([...(curves ?? [])].map(([run, curve]) => [run, traceOf(curve)]));
  }, [curves]);
  const columns: TooltipColumns = Object.entries(COLUMNS).map(([key, name]) => [
    name,
    ({ line, index }) =>
      formatValue(Number(curves?.get(line.source)?.[key as keyof PrCurve][index]), 4),
  ]);
  columns.push(["step", ({ line }) => formatStep(values.get(line.source)?.step ?? "")]);
  const status = isZoomed(card.id) ? (
    <ResetZoom id={card.id} />
  ) : (
    <span class="last-value">precision by recall</span>
  );
  return (
    <Frame {...card} title={card.tag} status={status}>
      <div class="card-body" ref={body}>
        {runs.length === 0 ? (
          <NoRun {...card} />
        ) : (
          <Overlay
            {...{ card, available, runs, traces, columns }}
            xAxis="recall"
            x={[0, 1]}
            y={[0, 1.02]}
          />
        )}
      </div>
      <MediaErrors errors={error ? [error] : errors} />
      <footer class="media-footer">
        {slider}
        {pager}
      </footer>
    </Frame>
  );
}

export const prCurveCards = mediaCardKind("pr_curves", "PR curves", PrCard);
