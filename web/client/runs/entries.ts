/** The rows of the run list: a tree of folders, or the groups with their members. */
import { computed } from "@preact/signals";
import type { Run } from "../state/overview";
import { flagParam, listParam } from "../state/url";
import { toggled } from "../ui/names";
import type { Colored } from "./colors";
import { groups } from "./groups";
import { listedRuns, selectedRuns } from "./selection";

export const onlyTicked = flagParam("ticked");
/** The keys of the folders and groups that are closed. */
const closedKeys = listParam("collapsed");

export interface Entry {
  kind: "run" | "folder" | "group" | "member";
  /** A run's or group's name, or a folder's path with a final slash. */
  name: string;
  /** The name without the folders above it. */
  text: string;
  depth: number;
  runs: Run[];
  /** The run or group that has a colour and a line. A folder has none. */
  owner?: Colored;
  /** Set for a folder or a group. */
  isOpen?: boolean;
}

export function toggleOpen({ name }: Entry): void {
  closedKeys.value = toggled(closedKeys.value, name);
}

/** A name from Hydra's overrides or from a trainer may hold a slash, and is still no path. */
function partsOf({ id, name }: Run): string[] {
  const parts = name.split("/");
  return parts.length > 1 && `/${id}/`.includes(`/${parts[0]}/`) ? parts : [name];
}

interface Item {
  run: Run;
  parts: string[];
}

/** `items` share their first `level` parts. A folder with a single entry is merged with it. */
function addTree(items: Item[], level: number, depth: number, closed: Set<string>, to: Entry[]) {
  const children = new Map<string, Item[]>();
  for (const item of items) {
    const key = item.parts[level] + (item.parts.length > level + 1 ? "/" : "");
    const known = children.get(key);
    if (known) known.push(item);
    else children.set(key, [item]);
  }
  for (const below of children.values()) {
    const { run, parts } = below[0] as Item;
    if (below.length === 1) {
      const text = parts.slice(level).join("/");
      to.push({ kind: "run", name: run.name, text, depth, runs: [run], owner: run });
      continue;
    }
    let end = level + 1;
    while (below.every((item) => item.parts.length > end + 1 && item.parts[end] === parts[end]))
      end++;
    const [name, text] = [`${parts.slice(0, end).join("/")}/`, parts.slice(level, end).join("/")];
    const [runs, isOpen] = [below.map((item) => item.run), !closed.has(name)];
    to.push({ kind: "folder", name, text, depth, runs, isOpen });
    if (isOpen) addTree(below, end, depth + 1, closed, to);
  }
}

export const entries = computed<Entry[]>(() => {
  const runs = onlyTicked.value ? selectedRuns.value : listedRuns.value;
  const [all, closed]: [Entry[], Set<string>] = [[], new Set(closedKeys.value)];
  if (!groups.value) {
    const items = runs.map((run) => ({ run, parts: partsOf(run) }));
    addTree(items, 0, 0, closed, all);
    return all;
  }
  const listed = new Map(runs.map((run) => [run.name, run]));
  for (const owner of groups.value) {
    const members = owner.runs.flatMap((name) => listed.get(name) ?? []);
    const isAlone = owner.runs.length === 1 && owner.runs[0] === owner.name;
    const [{ name }, isOpen] = [owner, !closed.has(owner.name)];
    if (!isAlone && members.length > 0)
      all.push({ kind: "group", name, text: name, depth: 0, runs: members, owner, isOpen });
    for (const run of isAlone || isOpen ? members : []) {
      const kind = isAlone ? "run" : "member";
      all.push({ kind, name: run.name, text: run.name, depth: +!isAlone, runs: [run], owner });
    }
  }
  return all;
});
