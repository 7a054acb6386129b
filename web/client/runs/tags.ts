/** The tags that the selected runs have logged. */
import { computed } from "@preact/signals";
import type { Run } from "../state/overview";
import { byName } from "../ui/names";
import { selectedRuns } from "./selection";

/** The sorted union of one tag list of each selected run. The array changes only if the tags do. */
export function selectedTags(listOf: (run: Run) => readonly string[] | undefined) {
  let sorted = { lists: new Set<ReturnType<typeof listOf>>(), tags: [] as string[] };
  return computed(() => {
    const lists = new Set(selectedRuns.value.map(listOf));
    if (lists.size === sorted.lists.size && [...lists].every((list) => sorted.lists.has(list))) {
      return sorted.tags;
    }
    const tags = new Set<string>();
    for (const list of lists) for (const tag of list ?? []) tags.add(tag);
    const same = tags.size === sorted.tags.length && sorted.tags.every((tag) => tags.has(tag));
    sorted = { lists, tags: same ? sorted.tags : [...tags].sort(byName) };
    return sorted.tags;
  });
}

export const scalarTags = selectedTags((run) => run.tags);
