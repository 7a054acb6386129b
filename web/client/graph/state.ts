/**
 * The graph view's state: the user's settings, which are stored in the URL, and the server's
 * answers.
 */

import { computed, effect, signal } from "@preact/signals";
import { fetchJson, type Params } from "../api/client";
import type { Colouring, GraphTarget, Placed, Routes } from "../api/generated";
import { selectedRuns } from "../runs/selection";
import { idOfName, nameOfId, runs, runsByName, status } from "../state/overview";
import { Resource, sameJson } from "../state/Resource";
import { immediately } from "../state/scheduling";
import { choiceParam, flagParam, listParam, param, textParam, withoutHistory } from "../state/url";
import { track } from "../state/useResource";
import { view as shownView } from "../state/view";

/** A node, and the scopes that must be open to see it. */
export type NodePath = Pick<Placed, "node" | "ancestors">;

/** The colourings that the user can choose, and their labels. */
export const COLOURINGS: Record<Exclude<Colouring, "changes">, string> = {
  structure: "Structure",
  "op-type": "Op type",
  device: "Device",
  parameters: "Parameters",
  "multiply-adds": "Multiply-adds",
  time: "Time",
  memory: "Memory",
};

export const chosenRun = textParam("graph-run");
export const chosenGraph = textParam("graph");
export const open = listParam("open");
export const closed = listParam("closed");
export const allOpen = flagParam("open-all");
export const auxiliary = flagParam("masks");
export const moved = listParam("moved");
export const colouring = choiceParam("graph-color", Object.keys(COLOURINGS) as [Colouring]);
/** The profiler's trace that the profile view shows, and that colours the graph. */
export const chosenTrace = textParam("profile");
export const tracing = flagParam("trace");
export const selected = param("node", "", { parse: String, print: String }, false);
export const searchText = signal("");

/** The selected runs that have a graph. If there are none, all runs that have a graph. */
export const graphRuns = computed(() => {
  const offered = (list: typeof runs.value) =>
    list.filter((run) => run.graphs > 0).map((run) => run.name);
  const ticked = offered(selectedRuns.value);
  return ticked.length > 0 ? ticked : offered(runs.value);
});

export const run = computed(() => {
  const chosen = nameOfId(chosenRun.value);
  return graphRuns.value.includes(chosen) ? chosen : graphRuns.value[0];
});

type GraphRoute = `graph/${"choices" | "draw" | "details" | "connections" | "search"}`;

/** The answer of one route, with the request that it answers. */
class GraphResource<R extends GraphRoute> extends Resource<{
  request: Params<R>;
  answer: Routes[R]["answer"];
}> {
  readonly error = computed(() => this.result.value.error);
  readonly answer = computed(() => (this.error.value ? undefined : this.result.value.data?.answer));

  /** Only the next load may use it, so it is never older than what is shown. */
  private prefetched?: { key: string; answer: Promise<Routes[R]["answer"] | undefined> };

  constructor(private readonly route: R) {
    super({ schedule: immediately });
  }

  /** Sends a request that is likely to be the next. If it fails, the load sends it again. */
  prefetch(request: Params<R>): void {
    const key = JSON.stringify(request);
    if (key === this.prefetched?.key) return;
    this.prefetched = { key, answer: fetchJson(this.route, request).catch(() => undefined) };
  }

  private async fetch(request: Params<R>, signal: AbortSignal) {
    const early = this.prefetched;
    this.prefetched = undefined;
    const answer = early?.key === JSON.stringify(request) ? await early.answer : undefined;
    return answer ?? fetchJson(this.route, request, signal);
  }

  /** Loads `request()` whenever a signal that it reads changes. Returns the function that stops this. */
  track(request: () => Params<R> | null): () => void {
    return track(this, () => {
      const params = request();
      const load = async (signal: AbortSignal, request: Params<R>) => ({
        request,
        answer: await this.fetch(request, signal),
      });
      return params && { key: JSON.stringify(params), load: (signal) => load(signal, params) };
    });
  }
}

export const choices = new GraphResource("graph/choices");
export const drawn = new GraphResource("graph/draw");
export const details = new GraphResource("graph/details");
export const connections = new GraphResource("graph/connections");
export const searchResults = new GraphResource("graph/search");

export const choice = computed(() => {
  const { request, answer } = choices.result.value.data ?? {};
  const offered = request?.run === run.value ? answer : undefined;
  return offered?.find(({ name }) => name === chosenGraph.value) ?? offered?.[0];
});

export const drawing = drawn.answer;
export const nodesById = computed(
  () => new Map(drawing.value?.nodes.map((node) => [node.id, node])),
);

// These are primitive values, so that new scalars in the run do not redraw the graph.
const revision = computed(() => runsByName.value.get(run.value ?? "")?.revision);
const graphName = computed(() => choice.value?.name);
const version = computed(() => choice.value?.version);

/** While two runs are compared, their merged graph replaces the chosen graph. */
export const compared = signal<{ run: string; against: string } | null>(null);

/** The fields that say which graph a request is about. Null until that is known. */
export function target(): GraphTarget | null {
  if (compared.value) return compared.value;
  if (run.value === undefined || version.value === undefined) return null;
  const isProfiled = colouring.value === "time" || colouring.value === "memory";
  return {
    run: run.value,
    graph: graphName.value,
    ...(isProfiled && { profile: chosenTrace.value }),
  };
}

function view(colour: Colouring = "structure") {
  const shown = { all: allOpen.value, auxiliary: auxiliary.value };
  return { open: open.value, closed: closed.value, ...shown, moved: moved.value, colour };
}

function withTarget<T extends object>(fields: T | false) {
  const graph = target();
  return graph && fields ? { ...graph, ...fields } : null;
}

/** The request for the drawing, or for what it would be with other scopes open. */
export function drawRequest(scopes?: Record<"open" | "closed", readonly string[]>) {
  return withTarget({ view: { ...view(compared.value ? "changes" : colouring.value), ...scopes } });
}

const searchRequest = () =>
  withTarget(searchText.value.trim() !== "" && { text: searchText.value });

/** The matches for the text that is in the search box now. Undefined until they have arrived. */
export const currentMatches = computed(() => {
  const { request, answer } = searchResults.result.value.data ?? {};
  return sameJson(request, searchRequest()) ? answer?.matches : undefined;
});

/** Writes the run that is shown into the address, so that a link shows the same run later. */
function keepRunInAddress(): void {
  const shown = run.value;
  const isSettled = shownView.value === "graph" && status.value?.loading === null;
  // A run that the address names may be yet to appear, or to log its graph.
  const named = runsByName.value.get(nameOfId(chosenRun.value));
  const isReplaceable = chosenRun.value === "" || (named?.graphs ?? 0) > 0;
  if (shown === undefined || shown === named?.name || !isSettled || !isReplaceable) return;
  withoutHistory(chosenRun, idOfName(shown));
}

/** Starts to load what the view shows. Returns the function that stops this. */
export function startLoading(): () => void {
  const stops = [
    choices.track(() =>
      run.value === undefined || revision.value === undefined ? null : { run: run.value },
    ),
    drawn.track(drawRequest),
    details.track(() => withTarget(selected.value !== "" && { node: selected.value })),
    connections.track(() =>
      withTarget(
        selected.value !== "" && { node: selected.value, view: view(), trace: tracing.value },
      ),
    ),
    searchResults.track(searchRequest),
    effect(keepRunInAddress),
  ];
  return () => {
    for (const stop of stops) stop();
    drawn.clear();
  };
}
