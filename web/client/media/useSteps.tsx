import { useMemo } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { MediaSteps, ValueRequest } from "../api/generated";
import { type Run, revisionKey } from "../state/overview";
import { useResource } from "../state/useResource";
import { formatStep, formatTime } from "../ui/format";
import type { MediaProps } from "./mediaCardKind";
import { pinnedPosition, pinPosition } from "./settings";
import { type Item, indexAt, itemAt, itemsOf, positionsOf, type SliderPosition } from "./timeline";

/** One logged value. */
export interface Value extends Item {
  /** The browser caches the answer to this request for ever. */
  request: ValueRequest;
}

/** A slider over every step of these runs, and each run's value at the chosen step. */
export function useSteps({ id, kind, tag }: MediaProps, runs: readonly Run[], name = "Step") {
  const ids = runs.map((run) => run.id);
  const { data, error } = useResource<Record<string, MediaSteps>>({
    key: JSON.stringify(ids),
    revision: revisionKey(runs),
    load: async (signal) =>
      ids.length > 0 ? fetchJson("media/steps", { kind, tag, runs: ids }, signal) : {},
  });
  const { items, positions, latest } = useMemo(() => {
    const items = new Map(Object.entries(data ?? {}).map(([run, steps]) => [run, itemsOf(steps)]));
    return { items, ...positionsOf([...items.values()]) };
  }, [data]);
  const pinned = pinnedPosition(id);
  const index = pinned ? indexAt(positions, pinned) : latest;
  const position = positions[index];

  /** Null if the run has no value at or before this step, and undefined while loading. */
  const valueAt = ({ id }: Run, at: SliderPosition | undefined): Value | null | undefined => {
    const own = items.get(id);
    const item = own && at && itemAt(own, at);
    if (!item) return own && null;
    return { ...item, request: { kind, run: id, tag, key: item.key } };
  };
  const valueIn = (run: Run) => valueAt(run, position);
  const noteOf = (run: Run) => {
    const value = valueIn(run);
    if (value?.superseded) return "superseded";
    return value && value.step !== position?.step ? `step ${formatStep(value.step)}` : "";
  };

  const label =
    position &&
    `step ${formatStep(position.step)}${position.repeat > 0 ? `, no. ${position.repeat + 1}` : ""}`;
  const time = runs.map(valueIn).find((value) => value?.step === position?.step)?.time;
  const slider = (
    <label class="steps">
      {positions.length > 1 && (
        <input
          type="range"
          aria-label={name}
          aria-valuetext={label}
          max={positions.length - 1}
          value={index}
          onInput={({ currentTarget: { valueAsNumber: to } }) =>
            pinPosition(id, to === latest ? undefined : positions[to])
          }
        />
      )}
      <output title={time === undefined ? "" : formatTime(time)}>{label}</output>
    </label>
  );
  return {
    valueIn,
    latestIn: (run: Run) => valueAt(run, positions[latest]),
    /** The position before the chosen one or, at the first, the one after it. */
    neighbor: positions[index - 1] ?? positions[index + 1],
    noteOf,
    slider,
    error,
    pinStep: () => pinPosition(id, position),
  };
}
