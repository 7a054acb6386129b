import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Run } from "../../state/overview";
import { edit, type Json } from "../../state/workspace";
import { fieldEdits } from "./changes";

type Field = "name" | "labels" | "note";
/** Only the fields that the user typed in, so that saving keeps another tab's changes to the rest. */
type Draft = Partial<Record<Field, string>>;

const MAX_NAME_LENGTH = 200;

/** By run id. Typed text outlasts a click outside the panel. */
const drafts = new Map<string, Draft>();

function savedValue(field: Field, typed: string): Json | null {
  if (field !== "labels") return typed.trim() || null;
  const labels = new Set(typed.split(",").map((label) => label.trim()));
  labels.delete("");
  return labels.size > 0 ? [...labels] : null;
}

function describe({ name }: Run, draft: Draft): string {
  const [field, other] = Object.keys(draft);
  if (other) return `Edit ${name}`;
  if (field !== "name") return `Change the ${field} of ${name}`;
  return draft.name?.trim() ? `Rename ${name} to ${draft.name.trim()}` : `Reset the name ${name}`;
}

/** A run's name, labels and note. */
export function RunForm({ run, close }: { run: Run; close(): void }) {
  const draft = useSignal(drafts.get(run.id) ?? {});
  const nameField = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    nameField.current?.focus({ preventScroll: true });
    nameField.current?.select();
  }, []);

  const { labels = [], note } = run.marks?.merged ?? {};
  const shown = { name: run.name, labels: labels.join(", "), note: note ?? "", ...draft.value };
  const bind = (field: Field) => ({
    class: "field",
    value: shown[field],
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      draft.value = { ...draft.value, [field]: currentTarget.value };
      drafts.set(run.id, draft.value);
    },
  });
  const finish = () => {
    drafts.delete(run.id);
    close();
  };
  const submit = async (event: Event) => {
    event.preventDefault();
    const typed = Object.entries(draft.value) as [Field, string][];
    const edits = typed.flatMap(([field, text]) => fieldEdits(run, field, savedValue(field, text)));
    if (edits.length === 0 || (await edit(describe(run, draft.value), edits))) finish();
  };
  const submitOnCtrlEnter = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void submit(event);
  };
  return (
    <form class="run-form" onSubmit={submit}>
      <label>
        <span>Name</span>
        <input
          {...bind("name")}
          ref={nameField}
          maxLength={MAX_NAME_LENGTH}
          placeholder="The automatic name"
          spellcheck={false}
        />
      </label>
      <label>
        <span>Labels</span>
        <input {...bind("labels")} placeholder="baseline, paper" spellcheck={false} />
      </label>
      <label>
        <span>Note</span>
        <textarea {...bind("note")} aria-label="Note" rows={3} onKeyDown={submitOnCtrlEnter} />
      </label>
      <div class="run-form-buttons">
        {Object.keys(draft.value).length > 0 && <span class="muted">Not saved yet</span>}
        <button type="button" class="button" onClick={finish}>
          Cancel
        </button>
        <button type="submit" class="button save">
          Save
        </button>
      </div>
    </form>
  );
}
