/** The server's runs and status. Only `live.ts` writes them. */

import { batch, computed, effect, signal } from "@preact/signals";
import type { Overview, RunOverview } from "../api/generated";
import { byName } from "../ui/names";

export type MediaKind = "histograms" | "images" | "text" | "audio" | "pr_curves";

export interface Run extends Omit<RunOverview, "tags"> {
  /** The scalar tags. Runs with the same tags often share one array. */
  tags: readonly string[];
  /** The tags of the other kinds, which are shared in the same way. */
  media: Partial<Record<MediaKind | "custom_scalars", readonly string[]>>;
}

type Status = Pick<Overview, "logdirs" | "loading" | "problems" | "problemCount" | "undrawn">;

export const runsByName = signal<ReadonlyMap<string, Run>>(new Map());
/** Null until the server first answers. */
export const status = signal<Status | null>(null);
/** The server's clock in Unix seconds, updated every two seconds. */
export const serverTime = signal(0);

const names = signal<readonly string[]>([]);
/** Every run, sorted by name. */
export const runs = computed(() => names.value.flatMap((name) => runsByName.value.get(name) ?? []));

let clockOffset = 0;
setInterval(() => {
  serverTime.value = Date.now() / 1000 + clockOffset;
}, 2000);

export function applyUpdate(update: Overview): void {
  const before = runsByName.peek();
  const after = new Map(update.complete ? [] : before);
  for (const run of update.runs) {
    const { tags = [], media = {} } =
      run.tags === null
        ? (before.get(run.name) ?? {})
        : { tags: update.tagSets[run.tags], media: update.mediaSets[run.tags] };
    after.set(run.name, { ...run, tags, media });
  }
  const { logdirs, loading, problems, problemCount, undrawn } = update;
  const next = { logdirs, loading, problems, problemCount, undrawn };
  clockOffset = update.now - Date.now() / 1000;
  batch(() => {
    serverTime.value = update.now;
    if (JSON.stringify(next) !== JSON.stringify(status.peek())) status.value = next;
    if (update.complete || update.runs.length > 0) runsByName.value = after;
    if (update.complete || after.size !== before.size) names.value = [...after.keys()].sort(byName);
  });
}

export function isLive(run: Run): boolean {
  return serverTime.value < run.liveUntil;
}

/** Whether any run has logged something that gets a card. */
export const hasCards = computed(
  () =>
    runs.value.some(
      ({ tags, media }) =>
        tags.length > 0 || Object.keys(media).some((kind) => kind !== "custom_scalars"),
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

/** A string that changes whenever any of these runs changes. */
export function revisionKey(list: readonly Run[]): string {
  return list.map((run) => run.revision).join();
}

/** Whether the first view has had time to load. Expensive secondary requests wait for this. */
export const firstViewLoaded = signal(false);
effect(() => {
  if (status.value && !status.value.loading) setTimeout(() => (firstViewLoaded.value = true), 800);
});
