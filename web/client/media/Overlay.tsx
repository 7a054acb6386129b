import { useMemo } from "preact/hooks";
import type { Trace } from "../api/traces";
import { Chart } from "../curves/Chart";
import { sceneOf } from "../curves/plot/scene";
import { optionsOf } from "../curves/settings";
import type { TooltipColumns } from "../curves/Tooltip";
import { colorOf } from "../runs/colors";
import type { Run } from "../state/overview";
import type { Limits } from "../ui/axis/scale";
import type { Size } from "../ui/useSize";
import type { MediaProps } from "./mediaCardKind";

interface Props {
  card: MediaProps;
  available: Size;
  runs: readonly Run[];
  /** Keyed by run name. */
  traces: ReadonlyMap<string, Trace>;
  xAxis: string;
  /** The x limits while the chart is not zoomed. */
  x: Limits;
  y: Limits;
  columns: TooltipColumns;
}

/** A chart with a line for each run. It has the same zoom and tooltip as a scalar chart. */
export function Overlay({ card, available, runs, traces, xAxis, y, columns, ...props }: Props) {
  const zoom = optionsOf(card.id).x;
  const x: Limits = [zoom[0] ?? props.x[0], zoom[1] ?? props.x[1]];
  const styles = runs.map((run) => ({ source: run.name, color: colorOf(run) }));
  const scene = useMemo(() => {
    const lines = styles.flatMap((style) => {
      const trace = traces.get(style.source);
      return trace ? [{ ...style, trace, variant: "", dash: [] }] : [];
    });
    return sceneOf(lines, { xAxis, x, y, logX: false, logY: false, ignoreOutliers: false });
  }, [traces, JSON.stringify([styles, x, y])]);
  return <Chart id={card.id} title={card.tag} scene={scene} columns={columns} {...available} />;
}
