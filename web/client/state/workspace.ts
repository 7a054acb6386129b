/** What the user decided about the logdir, and the one way to change it. */
import { computed, signal } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { Workspace, WorkspaceEdit } from "../api/generated";
import { messageOf } from "../ui/errors";
import { refreshOverview } from "./live";
import { workspaceOverview } from "./overview";

export type Json = string | number | boolean | readonly Json[] | { readonly [key: string]: Json };

/** Sets one key of the workspace, or removes it if the value is null. */
export interface Edit {
  path: readonly string[];
  value: Json | null;
}

interface Change {
  description: string;
  edits: readonly Edit[];
  undo: WorkspaceEdit[];
}

export interface Outcome {
  kind: "saved" | "undone" | "failed";
  text: string;
  retry?(): void;
}

/** Longer than the server waits for a lock. */
const TIMEOUT_MS = 30_000;
const EMPTY: Workspace = { trials: {}, aliases: {}, derived: {}, tags: {}, views: {} };

export const workspace = computed(() => workspaceOverview.value?.contents ?? EMPTY);
export const canEdit = computed(() => workspaceOverview.value?.readOnly === null);

/** How the last change ended, until the user dismisses it. */
export const outcome = signal<Outcome | null>(null);
/** This tab's changes that can be undone, the latest last. */
export const changes = signal<readonly Change[]>([]);
const undone: Change[] = [];
let lastSave: Promise<unknown> = Promise.resolve();

const deadline = () => AbortSignal.timeout(TIMEOUT_MS);

/** Saves are made in order. When one resolves, the page shows its result. */
function save(description: string, send: () => Promise<Outcome | null>): Promise<boolean> {
  const seen = outcome.peek();
  const attempt = async () => {
    try {
      const result = await send();
      await refreshOverview();
      // A save that waited in line must not cover the failure of one before it.
      const shown = outcome.peek();
      if (result && (shown === seen || shown?.kind !== "failed")) outcome.value = result;
      return true;
    } catch (error) {
      const text = `${description} failed, and is not saved: ${messageOf(error)}`;
      outcome.value = { kind: "failed", text, retry: () => void save(description, send) };
      return false;
    }
  };
  const saved = lastSave.then(attempt);
  lastSave = saved;
  return saved;
}

async function send(description: string, edits: readonly Edit[]): Promise<Outcome | null> {
  const undo = await fetchJson("workspace", { edits }, deadline());
  if (undo.length === 0) return null;
  changes.value = [...changes.peek(), { description, edits, undo }];
  return { kind: "saved", text: description };
}

/**
 * Saves the edits as one change, reports a failure, and offers Undo. `description` is a command,
 * such as "Hide run a". The result is whether they were saved.
 */
export function edit(description: string, edits: readonly Edit[]): Promise<boolean> {
  undone.length = 0;
  return save(`“${description}”`, () => send(description, edits));
}

/** Takes back this tab's last change, unless one of its keys has been changed again since. */
export function undo(): Promise<boolean> {
  let change: Change | undefined;
  return save("Undo", async () => {
    // A change that cannot be undone must not block the earlier ones.
    change ??= changes.peek().at(-1);
    if (!change) return null;
    changes.value = changes.peek().filter((other) => other !== change);
    const lastByKey = new Map(change.edits.map((one) => [JSON.stringify(one.path), one]));
    await fetchJson(
      "workspace",
      { edits: change.undo, expected: [...lastByKey.values()] },
      deadline(),
    );
    undone.push(change);
    return { kind: "undone", text: change.description };
  });
}

export function redo(): Promise<boolean> {
  let change: Change | undefined;
  return save("Redo", async () => {
    change ??= undone.pop();
    return change ? send(change.description, change.edits) : null;
  });
}

export function moveIntoLogdir(): Promise<boolean> {
  return save("Moving the workspace", async () => {
    await fetchJson("workspace/move", {}, deadline());
    return null;
  });
}
