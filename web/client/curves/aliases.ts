/**
 * Other spellings of a chart's tag, which count as that tag.
 * The server applies the workspace's to every query. Those in the address apply only to the chart.
 */

import { computed } from "@preact/signals";
import { selectedRuns } from "../runs/selection";
import { scalarTags } from "../runs/tags";
import { hasScalar, type Run } from "../state/overview";
import { listParam, parseList, printList } from "../state/url";
import { canEdit, edit, workspace } from "../state/workspace";
import { groupedBy } from "../ui/names";
import { spellingOf } from "./data/spelling";
import { tagsOf } from "./settings";

const MAX_ALIASES = 16;

/** Each item is a list: a tag, and then its aliases. */
const items = listParam("aliases");

const byTag = computed(
  () => new Map(items.value.map(parseList).map(([tag = "", ...aliases]) => [tag, aliases])),
);

const bySpelling = computed(() => groupedBy(scalarTags.value, spellingOf));

/** Only a chart of one tag has aliases. */
export function onlyTag(id: string): string | undefined {
  const [tag, other] = tagsOf(id);
  return other === undefined ? tag : undefined;
}

/** Those in the address. */
export function aliasesOf(id: string): string[] {
  const tag = onlyTag(id);
  return (tag !== undefined && byTag.value.get(tag)) || [];
}

const savedByTag = computed(() => new Map(Object.entries(workspace.value.aliases)));

/** Those in the workspace. */
export function savedAliasesOf(id: string): readonly string[] {
  const tag = onlyTag(id);
  return (tag !== undefined && savedByTag.value.get(tag)) || [];
}

export function addAliases(id: string, added: readonly string[]): void {
  if (!canEdit.value) setInAddress(id, [...aliasesOf(id), ...added]);
  else save(id, `Count ${added.join(", ")} as`, [...savedAliasesOf(id), ...added]);
}

export function removeAliases(id: string, removed: readonly string[]): void {
  const isKept = (alias: string) => !removed.includes(alias);
  setInAddress(id, aliasesOf(id).filter(isKept));
  if (canEdit.value && !savedAliasesOf(id).every(isKept))
    save(id, `Stop counting ${removed.join(", ")} as`, savedAliasesOf(id).filter(isKept));
}

function save(id: string, action: string, aliases: readonly string[]): void {
  const [tag, value] = [onlyTag(id) ?? "", aliases.length > 0 ? aliases : null];
  void edit(`${action} ${tag}`, [{ path: ["aliases", tag], value }]);
}

function setInAddress(id: string, aliases: readonly string[]): void {
  const all = new Map(byTag.value).set(onlyTag(id) ?? "", [...aliases]);
  const lists = [...all].filter(([, some]) => some.length > 0);
  items.value = lists.map(([tag, some]) => printList([tag, ...some]));
}

/** The spellings under which the selected runs that a chart lacks have logged its tag. */
export function suggestedAliases(id: string): { tags: string[]; runs: number } {
  const tag = onlyTag(id);
  const drawn = tag === undefined ? [] : [tag, ...aliasesOf(id), ...savedAliasesOf(id)];
  const spellings = tag === undefined ? [] : (bySpelling.value.get(spellingOf(tag)) ?? []);
  const others = spellings.filter((other) => !drawn.includes(other));
  const has = (tags: string[]) => (run: Run) => tags.some((one) => hasScalar(run, one));
  const runs = others.length > 0 ? selectedRuns.value.filter(has(others)) : [];
  const missing = runs.filter((run) => !has(drawn)(run));
  const tags = others.filter((other) => missing.some(has([other])));
  return { tags: tags.slice(0, Math.max(0, MAX_ALIASES - drawn.length)), runs: missing.length };
}
