import { useMemo } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { MediaSteps, ValueRequest } from "../api/generated";
import { type Run, stampOf } from "../state/overview";
import { useResource } from "../state/useResource";
import { formatStep, formatTime } from "../ui/format";
import type { MediaProps } from "./mediaCardKind";
import { heldStop, holdStop } from "./settings";
import { type Item, indexAt, itemAt, itemsOf, stopsOf } from "./timeline";

/** One logged value. */
export interface Value extends Item {
  /** The browser caches the answer to this request for ever. */
  request: ValueRequest;
}

/** A slider over every step of these runs, and each run's value at the chosen one. */
export function useSteps({ id, kind, tag }: MediaProps, runs: readonly Run[]) {
  const names = runs.map((run) => run.name);
  const { data, error } = useResource<Record<string, MediaSteps>>({
    key: JSON.stringify(names),
    revision: stampOf(runs),
    load: async (signal) =>
      names.length > 0 ? fetchJson("media/steps", { kind, tag, runs: names }, signal) : {},
  });
  const { items, stops, latest } = useMemo(() => {
    const items = new Map(Object.entries(data ?? {}).map(([run, steps]) => [run, itemsOf(steps)]));
    return { items, ...stopsOf([...items.values()]) };
  }, [data]);
  const held = heldStop(id);
  const index = held ? indexAt(stops, held) : latest;
  const stop = stops[index];

  /** Null if the run has nothing this early, and undefined until that is known. */
  const valueIn = ({ name }: Run): Value | null | undefined => {
    const own = items.get(name);
    const item = own && stop && itemAt(own, stop);
    if (!item) return own && null;
    return { ...item, request: { kind, run: name, tag, key: item.key } };
  };
  const noteOf = (run: Run) => {
    const value = valueIn(run);
    if (value?.superseded) return "superseded";
    return value && value.step !== stop?.step ? `step ${formatStep(value.step)}` : "";
  };

  const label =
    stop && `step ${formatStep(stop.step)}${stop.repeat > 0 ? `, no. ${stop.repeat + 1}` : ""}`;
  const time = runs.map(valueIn).find((value) => value?.step === stop?.step)?.time;
  const slider = (
    <label class="steps">
      {stops.length > 1 && (
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={label}
          max={stops.length - 1}
          value={index}
          onInput={({ currentTarget: { valueAsNumber: to } }) =>
            holdStop(id, to === latest ? undefined : stops[to])
          }
        />
      )}
      <output title={time === undefined ? "" : formatTime(time)}>{label}</output>
    </label>
  );
  return { valueIn, noteOf, slider, error, hold: () => holdStop(id, stop) };
}
