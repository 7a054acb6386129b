/** Finds a run whose graph has a node for a tag. */

import { fetchJson } from "../../api/client";
import type { Placed } from "../../api/generated";
import { firstViewLoaded, hasTag, runsByName } from "../../state/overview";
import { type LazyResult, lazyResource } from "../../state/useResource";
import { graphRuns, run as shownRun } from "../state";
import { attachmentsByTag } from "./tags";

/** The most other runs whose graphs are built to place one card's tag. */
const MAX_TRIED = 4;

const results = new Map<string, LazyResult<Placed[]>>();

/** The placed tags of a run's first graph. They are loaded only while a card asks for them. */
function placedIn(run: string): LazyResult<Placed[]> {
  const query = () => {
    if (runsByName.value.get(run)?.revision === undefined) return null;
    const load = async (signal: AbortSignal) =>
      (await fetchJson("graph/tags", { run }, signal)).tags;
    return { key: run, load };
  };
  const result = results.get(run) ?? lazyResource(query, 5000);
  results.set(run, result);
  return result;
}

/** The run that the graph view shows comes first, and then the other ticked runs. */
export function placeOf(
  kind: Placed["kind"],
  tags: readonly string[],
): { run: string; place: Placed } | undefined {
  const [place] = tags.flatMap((tag) => attachmentsByTag.value.get(`${kind}:${tag}`) ?? []);
  if (place && shownRun.value !== undefined) return { run: shownRun.value, place };
  if (!firstViewLoaded.value) return undefined;
  const others = graphRuns.value.filter((name) => {
    const run = runsByName.value.get(name);
    const logged = kind === "scalars" ? run?.tags : run?.media.histograms;
    return name !== shownRun.value && tags.some((tag) => hasTag(logged, tag));
  });
  for (const run of others.slice(0, MAX_TRIED)) {
    const { data, error } = placedIn(run).value;
    if (!data && !error) return undefined;
    const place = data?.find((one) => one.kind === kind && tags.includes(one.tag));
    if (place) return { run, place };
  }
  return undefined;
}
