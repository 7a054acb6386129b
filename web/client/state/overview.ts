/** The server's runs and status. Only `live.ts` writes them. */

import { batch, computed, effect, signal } from "@preact/signals";
import type {
  FirstScreen,
  Overview,
  RunMember,
  RunOverview,
  RunStatus,
  WorkspaceOverview,
} from "../api/generated";
import { byName } from "../ui/names";
import { sameJson } from "./Resource";

export type MediaKind =
  | "histograms"
  | "images"
  | "text"
  | "audio"
  | "pr_curves"
  | "video"
  | "tables"
  | "mesh"
  | "embeddings"
  | "profiles";

/** One training, which the server calls a trial. */
export interface Run extends Omit<RunOverview, "tags" | "label"> {
  /** It is unique, but can change when other runs appear. So the URL holds the `id`. */
  name: string;
  /** The scalar tags. Runs with the same tags often share one array. */
  tags: readonly string[];
  /** The tags of the other kinds, which are shared in the same way. */
  media: Partial<Record<MediaKind | "custom_scalars", readonly string[]>>;
}

type Status = Pick<Overview, "logdirs" | "loading" | "problems" | "problemCount" | "undrawn">;

export const runsByName = signal<ReadonlyMap<string, Run>>(new Map());
/** The name of the run that each id belongs to, also for its folders' ids and its automatic name. */
export const namesById = signal<ReadonlyMap<string, string>>(new Map());
/** Null until the server first answers. */
export const status = signal<Status | null>(null);
export const firstScreen = signal<FirstScreen>({
  main: [],
  losses: [],
  rare: [],
  speed: [],
  system: [],
  constants: [],
});
export const workspaceOverview = signal<WorkspaceOverview | null>(null);
/** The server's clock in Unix seconds, updated every two seconds. */
export const serverTime = signal(0);

const names = signal<readonly string[]>([]);
/** Every run, sorted by name. */
export const runs = computed(() => names.value.flatMap((name) => runsByName.value.get(name) ?? []));

/** Whether model files are being served, and no trainings. */
export const onlyModels = computed(
  () => runs.value.length > 0 && runs.value.every((run) => run.model),
);

let byId: ReadonlyMap<string, Run> = new Map();
let clockOffset = 0;
setInterval(() => {
  serverTime.value = Date.now() / 1000 + clockOffset;
}, 2000);

export function applyUpdate(update: Overview): void {
  const after = new Map(update.complete ? [] : byId);
  let isRenamed = update.complete;
  for (const { label, ...run } of update.runs) {
    const [before, name] = [byId.get(run.id), label ?? run.id];
    isRenamed ||= before?.name !== name || idsOf(before).join() !== idsOf(run).join();
    isRenamed ||= before?.automaticName !== run.automaticName;
    const { tags = [], media = {} } =
      run.tags === null
        ? (before ?? {})
        : { tags: update.tagSets[run.tags], media: update.mediaSets[run.tags] };
    after.set(run.id, { ...run, name, tags, media });
  }
  byId = after;
  const { logdirs, loading, problems, problemCount, undrawn } = update;
  const next = { logdirs, loading, problems, problemCount, undrawn };
  clockOffset = update.now - Date.now() / 1000;
  batch(() => {
    serverTime.value = update.now;
    if (update.firstScreen) firstScreen.value = update.firstScreen;
    if (!sameJson(next, status.peek())) status.value = next;
    if (update.workspace && !sameJson(update.workspace, workspaceOverview.peek()))
      workspaceOverview.value = update.workspace;
    if (!update.complete && update.runs.length === 0) return;
    const all = [...after.values()];
    runsByName.value = new Map(all.map((run) => [run.name, run]));
    if (!isRenamed) return;
    names.value = all.map((run) => run.name).sort(byName);
    const former = all.flatMap(({ automaticName: key, name }) =>
      key === undefined || runsByName.peek().has(key) ? [] : [[key, name] as const],
    );
    const ids = all.flatMap((run) => idsOf(run).map((id) => [id, run.name] as const));
    namesById.value = new Map([...former, ...ids]);
  });
}

/** The run's id, and the ids of its folders. */
export function idsOf({ id, members }: Pick<Run, "id" | "members">): string[] {
  return members ? [id, ...members.map((member) => member.id)] : [id];
}

/** The name of the run that an id belongs to. Anything else, such as a name, is returned as it is. */
export function nameOfId(id: string): string {
  return namesById.value.get(id) ?? id;
}

export function idOfName(name: string): string {
  return runsByName.peek().get(name)?.id ?? name;
}

export function isLive(run: Run): boolean {
  return !run.tracked?.ending && serverTime.value < run.liveUntil;
}

/** Undefined if the run's format records no ending. */
export function statusOf(run: Run): RunStatus | undefined {
  const { ending, diesAt } = run.tracked ?? {};
  if (ending || diesAt == null) return ending ?? undefined;
  return serverTime.value < Math.max(diesAt, run.liveUntil) ? "running" : "died";
}

const KINDS_WITHOUT_CARDS = ["custom_scalars", "embeddings", "profiles"];

/** Whether any run has logged something that gets a card. */
export const hasCards = computed(
  () =>
    runs.value.some(
      ({ tags, media }) =>
        tags.length > 0 || Object.keys(media).some((kind) => !KINDS_WITHOUT_CARDS.includes(kind)),
    ) || (status.value?.undrawn.length ?? 0) > 0,
);

const tagSets = new WeakMap<readonly string[], Set<string>>();

/** Whether one of a run's tag lists contains `tag`. */
export function hasTag(list: readonly string[] | undefined, tag: string): boolean {
  if (!list) return false;
  const set = tagSets.get(list) ?? new Set(list);
  tagSets.set(list, set);
  return set.has(tag);
}

/** Whether a chart of `tag` has a line for this run. `train/loss` may be `loss` in Keras's `train`. */
export function hasScalar({ tags, members }: Run, tag: string): boolean {
  const isInSplit = ({ id, role }: RunMember) => {
    const prefix = `${id.split("/").at(-1)}/`;
    return role === "split" && tag.startsWith(prefix) && hasTag(tags, tag.slice(prefix.length));
  };
  return hasTag(tags, tag) || (members?.some(isInSplit) ?? false);
}

/** A string that changes whenever any of these runs changes. */
export function revisionKey(list: readonly Run[]): string {
  return list.map((run) => run.revision).join();
}

/** Whether the first view has had time to load. Expensive secondary requests wait for this. */
export const firstViewLoaded = signal(false);
effect(() => {
  if (status.value && !status.value.loading) setTimeout(() => (firstViewLoaded.value = true), 800);
});
