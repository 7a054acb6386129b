/** What was typed in a run's panel. It is kept until it is saved. */
import { signal } from "@preact/signals";
import type { Run } from "../../state/overview";
import { edit, type Json } from "../../state/workspace";
import { fieldEdits } from "./changes";

export type Field = "name" | "labels" | "note";

interface Draft {
  /** Only the fields that the user typed in, so that saving keeps another tab's changes to the rest. */
  typed: Partial<Record<Field, string>>;
  isRefused?: boolean;
}

/** By run id. */
export const drafts = signal<ReadonlyMap<string, Draft>>(new Map());

export function setDraft({ id }: Run, draft: Draft | null): void {
  const next = new Map(drafts.peek());
  if (draft) next.set(id, draft);
  else next.delete(id);
  drafts.value = next;
}

/** The result is whether nothing is left unsaved. */
export async function saveDraft(run: Run): Promise<boolean> {
  const draft = drafts.peek().get(run.id);
  if (!draft) return true;
  const typed = Object.entries(draft.typed) as [Field, string][];
  const edits = typed.flatMap(([field, text]) => fieldEdits(run, field, savedValue(field, text)));
  const isSaved = edits.length === 0 || (await edit(describe(run, draft), edits));
  if (drafts.peek().get(run.id) === draft)
    setDraft(run, isSaved ? null : { ...draft, isRefused: true });
  return isSaved;
}

function savedValue(field: Field, typed: string): Json | null {
  if (field !== "labels") return typed.trim() || null;
  const labels = new Set(typed.split(",").map((label) => label.trim()));
  labels.delete("");
  return labels.size > 0 ? [...labels] : null;
}

function describe({ name }: Run, { typed }: Draft): string {
  const [field, other] = Object.keys(typed);
  if (other) return `Edit ${name}`;
  if (field !== "name") return `Change the ${field} of ${name}`;
  return typed.name?.trim() ? `Rename ${name} to ${typed.name.trim()}` : `Reset the name ${name}`;
}
