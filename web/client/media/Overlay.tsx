import { useMemo } from "preact/hooks";
import type { Trace } from "../api/traces";
import { Chart } from "../curves/Chart";
import { sceneOf } from "../curves/plot/scene";
import { optionsOf } from "../curves/settings";
import type { Readout } from "../curves/Tooltip";
import { colorOf } from "../runs/colors";
import type { Run } from "../state/overview";
import type { Limits } from "../ui/axis/scale";
import type { Size } from "../ui/useSize";
import type { MediaProps } from "./mediaCardKind";

interface Props {
  card: MediaProps;
  room: Size;
  runs: readonly Run[];
  /** By run. */
  traces: ReadonlyMap<string, Trace>;
  xAxis: string;
  /** Until the user zooms. */
  x: Limits;
  y: Limits;
  columns: Readout;
}

/** A line for each run on one chart, which zooms and reads like a curve's. */
export function Overlay({ card, room, runs, traces, xAxis, y, columns, ...props }: Props) {
  const zoom = optionsOf(card.id).x;
  const x: Limits = [zoom[0] ?? props.x[0], zoom[1] ?? props.x[1]];
  const looks = runs.map((run) => ({ source: run.name, color: colorOf(run) }));
  const scene = useMemo(() => {
    const lines = looks.flatMap((look) => {
      const trace = traces.get(look.source);
      return trace ? [{ ...look, trace, variant: "", dash: [] }] : [];
    });
    return sceneOf(lines, { xAxis, x, y, logX: false, logY: false, ignoreOutliers: false });
  }, [traces, JSON.stringify([looks, x, y])]);
  return <Chart id={card.id} title={card.tag} scene={scene} columns={columns} {...room} />;
}
