/** Saved views. A view is the keys and values of the URL, under a name in the workspace. */
import { computed, effect, signal, untracked } from "@preact/signals";
import { status } from "../state/overview";
import { address, setAddress, textParam, withoutHistory } from "../state/url";
import { edit, workspace } from "../state/workspace";
import { byName } from "../ui/names";

type Fields = Readonly<Record<string, string>>;

const KEY = "saved";
/** The view that was opened last. A URL with only this key opens that view. */
const namedInUrl = textParam(KEY);

export const views = computed(
  () => new Map(Object.entries(workspace.value.views).sort(([a], [b]) => byName(a, b))),
);

const shown = computed<Fields>(() =>
  Object.fromEntries([...address.value].filter(([key]) => key !== KEY)),
);

function isSame(a: Fields, b: Fields): boolean {
  const withTab = (fields: Fields): Fields => ({ view: "curves", ...fields });
  const [first, second] = [withTab(a), withTab(b)];
  return Object.keys({ ...first, ...second }).every((key) => first[key] === second[key]);
}

/** The name of the view that is open. One that was renamed elsewhere is known by its contents. */
export const openView = computed(() => {
  if (!namedInUrl.value) return undefined;
  if (views.value.has(namedInUrl.value)) return namedInUrl.value;
  return [...views.value].find(([, fields]) => isSame(fields, shown.value))?.[0];
});

export const isChanged = computed(() => {
  const saved = views.value.get(openView.value ?? "");
  return saved !== undefined && !isSame(saved, shown.value);
});

/** The name that the URL asked for, if no view has it. */
export const missingView = signal<string | null>(null);

export function open(name: string, remember = true): void {
  const fields = Object.entries(views.peek().get(name) ?? {}).filter(([key]) => key !== KEY);
  missingView.value = views.peek().has(name) ? null : name;
  setAddress(missingView.peek() ? [] : [[KEY, name], ...fields], remember);
}

/** Goes back to the first screen. */
export function close(): void {
  setAddress([]);
}

/** Saves what is on screen, in place of the view that has this name. */
export async function save(name: string): Promise<boolean> {
  const verb = views.peek().has(name) ? "Update" : "Save";
  const isSaved = await edit(`${verb} the view ${name}`, [
    { path: ["views", name], value: shown.peek() },
  ]);
  if (isSaved) withoutHistory(namedInUrl, name);
  return isSaved;
}

export async function rename(from: string, to: string): Promise<boolean> {
  const wasOpen = openView.peek() === from;
  const isSaved = await edit(`Rename the view ${from} to ${to}`, [
    { path: ["views", to], value: views.peek().get(from) ?? {} },
    { path: ["views", from], value: null },
  ]);
  if (isSaved && wasOpen) withoutHistory(namedInUrl, to);
  return isSaved;
}

export function remove(name: string): Promise<boolean> {
  return edit(`Delete the view ${name}`, [{ path: ["views", name], value: null }]);
}

/** Opens the view that the URL names alone, or else, at first, the one that `--view` named. */
export function openRequestedViews(): void {
  const openIfAlone = () => {
    const name = address.peek().size === 1 && namedInUrl.peek();
    if (name && status.peek()) open(name, false);
  };
  const start = document.querySelector<HTMLMetaElement>("meta[name=start-view]")?.content;
  if (start && address.peek().size === 0) withoutHistory(namedInUrl, start);
  const hasAnswered = computed(() => status.value !== null);
  effect(() => {
    if (hasAnswered.value) untracked(openIfAlone);
  });
  addEventListener("popstate", openIfAlone);
}
