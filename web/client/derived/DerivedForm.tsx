import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { DefinitionCheck } from "../api/generated";
import { cardId, SCALARS } from "../cards/ids";
import { pins } from "../cards/settings";
import { runs } from "../state/overview";
import { useResource } from "../state/useResource";
import { edit, workspace } from "../state/workspace";
import { ErrorNotice } from "../ui/errors";
import { ExpressionField } from "./ExpressionField";
import { readableTags } from "./tags";

interface Props {
  /** The series to change, or "" for a new one. */
  editing: string;
  onSaved(): void;
}

export function DerivedForm({ editing, onSaved }: Props) {
  const { derived } = workspace.value;
  const nameField = useRef<HTMLInputElement>(null);
  const typedName = useSignal(editing);
  const text = useSignal((editing && derived[editing]) || "");
  const wasSubmitted = useSignal(false);
  useLayoutEffect(() => nameField.current?.focus(), []);

  const name = typedName.value.trim();
  const definition = { name, expression: text.value };
  const { data: check, error } = useResource({
    key: JSON.stringify(definition),
    load: (signal) => fetchJson("derived/check", definition, signal),
  });
  const isTaken = name !== editing && Object.hasOwn(derived, name);
  const invalidName = isTaken ? "a derived series has this name already" : check?.invalidName;

  const save = async (event: Event) => {
    event.preventDefault();
    wasSubmitted.value = true;
    // The check on screen may be of an earlier keystroke.
    const latest = await fetchJson("derived/check", definition).catch(() => undefined);
    if (!latest || latest.invalidName || latest.mistake || isTaken) return;
    const removal =
      editing && editing !== name ? [{ path: ["derived", editing], value: null }] : [];
    const addition = { path: ["derived", name], value: text.value.trim() };
    if (!(await edit(`Derive ${name}`, [...removal, addition]))) return;
    const ids = [cardId(SCALARS, name), cardId(SCALARS, editing)] as const;
    pins.value = [ids[0], ...pins.value.filter((id) => !ids.includes(id))];
    onSaved();
  };

  const showsName = isTaken || wasSubmitted.value;
  const showsExpression = text.value.trim() !== "" || wasSubmitted.value;
  return (
    <form class="derived-form" onSubmit={save}>
      <input
        ref={nameField}
        class="field"
        aria-label="Name"
        aria-invalid={showsName && !!invalidName}
        placeholder="Name"
        autocomplete="off"
        spellcheck={false}
        value={typedName.value}
        onInput={(event) => (typedName.value = event.currentTarget.value)}
      />
      <span class="muted">=</span>
      <ExpressionField
        text={text}
        tags={readableTags.value.filter((tag) => tag !== name)}
        isInvalid={wasSubmitted.value && !!check?.mistake}
      />
      <div class="derived-status" role="status">
        {error && <ErrorNotice error={error} />}
        {showsName && invalidName && <p class="mistake">{sentence(invalidName)}</p>}
        {showsExpression && check && <Verdict {...check} />}
      </div>
      <button type="submit" class="button">
        {editing ? "Save" : "Add"}
      </button>
    </form>
  );
}

function Verdict({ mistake, coverage: { derived, logged } }: DefinitionCheck) {
  if (!mistake) {
    return (
      <p class="muted">
        Applies to {derived} of {runs.value.length} runs.
        {logged > 0 && " Runs that log a tag of this name keep their own."}
      </p>
    );
  }
  const [before, within, after] = mistake.pieces;
  return (
    <p class="mistake">
      <code>
        {before}
        <mark>{within || " "}</mark>
        {after}
      </code>
      {sentence(mistake.message)}
    </p>
  );
}

/** Messages may begin with a function's name, which keeps its case. */
function sentence(message: string): string {
  return `${message.replace(/^(?!\w+ takes )./, (first) => first.toUpperCase())}.`;
}
