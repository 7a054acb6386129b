import "./profile.css";
import { batch } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { ListedTrace } from "../api/generated";
import { chosenFamily } from "../graph/overlay/family";
import * as graph from "../graph/state";
import { useRunWith } from "../runs/useRunWith";
import { type Run, revisionKey } from "../state/overview";
import { useResource } from "../state/useResource";
import { chosenView } from "../state/view";
import { ErrorNotice } from "../ui/errors";
import { controlled, Select } from "../ui/fields";
import { formatTime } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { CostTable } from "./CostTable";
import { Steps } from "./Steps";
import { chosenRun, chosenStep, timeRange, WHOLE } from "./settings";
import { Timeline } from "./Timeline";

function chooseStep(number: number | null | undefined): void {
  batch(() => {
    chosenStep.value = String(number ?? "");
    timeRange.value = WHOLE;
  });
}

function showOnGraph(run: Run): void {
  batch(() => {
    graph.chosenRun.value = run.id;
    graph.colouring.value = "time";
    chosenFamily.value = "";
    chosenView.value = "graph";
  });
}

export function ProfileView() {
  const { run, picker } = useRunWith((run) => run.media.profiles, chosenRun);
  const { data, error } = useResource({
    key: run?.id ?? "",
    revision: run && revisionKey([run]),
    load: async (signal) =>
      run && { id: run.id, traces: await fetchJson("profile/traces", { run: run.id }, signal) },
  });
  const traces = (data?.id === run?.id && data?.traces) || [];
  const trace = traces.find(({ name }) => name === graph.chosenTrace.value) ?? traces.at(-1);
  const choose = (name: string) =>
    batch(() => {
      // With the latest trace, the view follows the log.
      graph.chosenTrace.value = name === traces.at(-1)?.name ? "" : name;
      chooseStep(null);
    });
  return (
    <>
      <div class="toolbar profile-toolbar">
        {picker}
        {trace && (
          <Select
            label="Trace"
            value={controlled(trace.name, choose)}
            choices={traces.map(({ name, worker, time }) => [
              name,
              `${worker}, ${formatTime(Number(time))}`,
            ])}
          />
        )}
        {run && run.graphs > 0 && (
          <button type="button" class="button" onClick={() => showOnGraph(run)}>
            <Icon name="graph" />
            Show on the graph
          </button>
        )}
      </div>
      {error && <ErrorNotice error={error} />}
      {run && trace && !error && (
        <Trace key={JSON.stringify([run.id, trace.name])} run={run} trace={trace} />
      )}
    </>
  );
}

function Trace({ run, trace: { name, version } }: { run: Run; trace: ListedTrace }) {
  const trace = { run: run.id, name };
  const step = /^-?\d{1,15}$/.test(chosenStep.value) ? Number(chosenStep.value) : null;
  const { data, error } = useResource({
    key: JSON.stringify([version, step]),
    load: async (signal) => ({
      step,
      summary: await fetchJson("profile/summary", { trace, step }, signal),
    }),
  });
  if (error) return <ErrorNotice error={error} />;
  if (!data) return <p class="notice">Reading the trace…</p>;
  const { summary } = data;
  const chosen = summary.steps.find(({ number }) => number !== null && number === data.step);
  const whole =
    summary.stepCount > 1
      ? `summed over ${count(summary.stepCount, "step")}`
      : "in the whole trace";
  return (
    <div class="profile">
      {summary.notes.map((note) => (
        <p class="banner" key={note}>
          {note}
        </p>
      ))}
      <Steps summary={summary} chosen={chosen} onChoose={(step) => chooseStep(step?.number)} />
      <Timeline
        {...{ trace, version }}
        duration={summary.duration}
        usual={chosen ? [chosen.start, chosen.start + chosen.duration] : [0, summary.duration || 1]}
      />
      <CostTable summary={summary} scope={chosen ? `in step ${chosen.number}` : whole} />
    </div>
  );
}
