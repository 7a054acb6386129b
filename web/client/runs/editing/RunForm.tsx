import { useLayoutEffect, useRef } from "preact/hooks";
import type { Run } from "../../state/overview";
import { drafts, type Field, saveDraft, setDraft } from "./drafts";

const MAX_NAME_LENGTH = 200;

/** A run's name, labels and note. They are saved however the form goes away. */
export function RunForm({ run, close }: { run: Run; close(): void }) {
  const draft = drafts.value.get(run.id);
  const nameField = useRef<HTMLInputElement>(null);
  const latest = useRef(run);
  latest.current = run;
  useLayoutEffect(() => {
    nameField.current?.focus({ preventScroll: true });
    nameField.current?.select();
    const unsaved = () => drafts.peek().get(latest.current.id);
    const askFirst = (event: Event) => unsaved() && event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => {
      removeEventListener("beforeunload", askFirst);
      if (!unsaved()?.isRefused) void saveDraft(latest.current);
    };
  }, []);

  const { labels = [], note } = run.marks?.merged ?? {};
  const shown = { name: run.name, labels: labels.join(", "), note: note ?? "", ...draft?.typed };
  const bind = (field: Field) => ({
    class: "field",
    value: shown[field],
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      const before = drafts.peek().get(run.id)?.typed;
      setDraft(run, { typed: { ...before, [field]: currentTarget.value } });
    },
  });
  const discard = () => {
    setDraft(run, null);
    close();
  };
  const submit = async (event: Event) => {
    event.preventDefault();
    if (await saveDraft(run)) close();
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
          placeholder={run.automaticName ?? run.name}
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
        {draft && <span class="muted">{draft.isRefused ? "Not saved" : "Closing saves it"}</span>}
        {draft?.isRefused && (
          <button type="button" class="button" onClick={discard}>
            Discard
          </button>
        )}
        <button type="submit" class="button save">
          Save
        </button>
      </div>
    </form>
  );
}
