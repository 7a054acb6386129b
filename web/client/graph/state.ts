/** The graph view's state: the user's choices, which live in the address, and the server's answers. */
import { computed, effect, type Signal, signal } from "@preact/signals";
import { selectedRuns } from "../runs/selection";
import { Refusal, requestJson } from "../state/api";
import { connected } from "../state/live";
import { runs, runsByName } from "../state/overview";
import { choiceParam, flagParam, listParam, param, textParam } from "../state/url";
import {
  type Choice,
  COLOURINGS,
  type Colouring,
  type Connections,
  type Details,
  type Drawing,
  type Found,
} from "./answers";

export const chosenRun = textParam("graph-run");
export const chosenGraph = textParam("graph");
export const open = listParam("open");
export const closed = listParam("closed");
export const allOpen = flagParam("open-all");
export const moved = listParam("moved");
export const colouring = choiceParam("graph-color", Object.keys(COLOURINGS) as [Colouring]);
export const tracing = flagParam("trace");
export const selected = param("node", "", { parse: String, print: String }, false);
export const searchText = signal("");

/** The ticked runs that have a graph, or if there are none, all that do. */
export const graphRuns = computed(() => {
  const offered = (list: typeof runs.value) =>
    list.filter((run) => run.graphs > 0).map((run) => run.name);
  const ticked = offered(selectedRuns.value);
  return ticked.length > 0 ? ticked : offered(runs.value);
});

export const run = computed(() =>
  graphRuns.value.includes(chosenRun.value) ? chosenRun.value : graphRuns.value[0],
);

/** An answer, with the run and graph that it is about. It is null for a node that is gone. */
export type About<T> =
  { subject: string; answer: T | null } | { subject: string; error: string } | null;

export const choices = signal<About<Choice[]>>(null);
export const drawn = signal<About<Drawing>>(null);
export const details = signal<About<Details>>(null);
export const connections = signal<About<Connections>>(null);
export const found = signal<About<Found>>(null);
/** A drawing has been asked for, and has not come. */
export const waiting = signal(false);

export function answerOf<T>(about: Signal<About<T>>): T | undefined {
  return about.value && "answer" in about.value ? (about.value.answer ?? undefined) : undefined;
}

export const choice = computed(() => {
  const offered = choices.value?.subject === run.value ? answerOf(choices) : undefined;
  return offered?.find(({ name }) => name === chosenGraph.value) ?? offered?.[0];
});

export const drawing = computed(() => answerOf(drawn));
export const nodesById = computed(
  () => new Map(drawing.value?.nodes.map((node) => [node.id, node])),
);

// These are plain values, so that a run which only logs more scalars redraws nothing.
const revision = computed(() => runsByName.value.get(run.value ?? "")?.revision);
const graphName = computed(() => choice.value?.name);
const version = computed(() => choice.value?.version);

/** While two runs are compared, their graphs in one take the place of the chosen graph. */
export const compared = signal<{ run: string; against: string } | null>(null);

/** The fields that say which graph a question is about, once that is known. */
export function target() {
  if (compared.value) return { ...compared.value, graph: `against ${compared.value.against}` };
  return version.value === undefined ? undefined : { run: run.value, graph: graphName.value };
}

function view() {
  return { open: open.value, closed: closed.value, all: allOpen.value, moved: moved.value };
}

/** Keeps `into` at the answer to `question`, which is asked again whenever what it reads changes. */
function follow<T>(
  route: string,
  into: Signal<About<T>>,
  question: () => ({ run: string | undefined; graph?: string | undefined } & object) | undefined,
  busy?: Signal<boolean>,
) {
  return effect(() => {
    const body = question();
    if (!connected.value) return;
    if (!body) {
      into.value = null;
      return;
    }
    const subject =
      body.graph === undefined ? (body.run ?? "") : JSON.stringify([body.run, body.graph]);
    const asking = new AbortController();
    const settle = (result: About<T>) => {
      if (asking.signal.aborted) return;
      if (busy) busy.value = false;
      if (result) into.value = result;
    };
    if (busy) busy.value = true;
    requestJson<T>(`graph/${route}`, body, asking.signal).then(
      (answer) => settle({ subject, answer }),
      // If the server is gone, the page says so, and this asks again when it returns.
      (error) => settle(error instanceof Refusal ? { subject, error: error.message } : null),
    );
    return () => asking.abort();
  });
}

/** Starts to fetch what the view shows. Returns the function that stops it. */
export function followServer(): () => void {
  const about = <T extends object>(fields: T | false) => {
    const graph = target();
    return graph && fields ? { ...graph, ...fields } : undefined;
  };
  const ofSelection = <T extends object>(fields: () => T) =>
    about(selected.value !== "" && { node: selected.value, ...fields() });
  const stops = [
    follow("choices", choices, () =>
      revision.value === undefined ? undefined : { run: run.value },
    ),
    follow(
      "draw",
      drawn,
      () => about({ view: { ...view(), colour: compared.value ? "changes" : colouring.value } }),
      waiting,
    ),
    follow("details", details, () => ofSelection(() => ({}))),
    follow("connections", connections, () =>
      ofSelection(() => ({ view: view(), trace: tracing.value })),
    ),
    follow("search", found, () =>
      about(searchText.value.trim() !== "" && { text: searchText.value }),
    ),
  ];
  return () => {
    for (const stop of stops) stop();
    drawn.value = null;
  };
}
