import { useMemo } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { MediaSteps, ValueRequest } from "../api/generated";
import { type Run, revisionKey } from "../state/overview";
import { useResource } from "../state/useResource";
import { formatStep, formatTime } from "../ui/format";
import type { MediaProps } from "./mediaCardKind";
import { pinnedPosition, pinPosition } from "./settings";
import { type Item, indexAt, itemAt, itemsOf, positionsOf } from "./timeline";

/** One logged value. */
export interface Value extends Item {
  /** The browser caches the answer to this request for ever. */
  request: ValueRequest;
}

/** A slider over every step of these runs, and each run's value at the chosen step. */
export function useSteps({ id, kind, tag }: MediaProps, runs: readonly Run[]) {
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
  const valueIn = ({ id }: Run): Value | null | undefined => {
    const own = items.get(id);
    const item = own && position && itemAt(own, position);
    if (!item) return own && null;
    return { ...item, request: { kind, run: id, tag, key: item.key } };
  };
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
          aria-label="Step"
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
  return { valueIn, noteOf, slider, error, pinStep: () => pinPosition(id, position) };
}
