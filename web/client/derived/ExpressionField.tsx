import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { fetchJson } from "../api/client";
import { useResource } from "../state/useResource";
import { ErrorNotice } from "../ui/errors";
import { type Completion, completions } from "./completion";

interface Props {
  text: Signal<string>;
  tags: readonly string[];
  isInvalid: boolean;
}

/** A field for an expression, and below it the tags and functions that fit at the cursor. */
export function ExpressionField({ text, tags, isInvalid }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const cursor = useSignal(text.value.length);
  const chosen = useSignal(0);
  const accepted = useSignal<Completion | null>(null);
  const functions = useResource({
    key: "functions",
    load: (signal) => fetchJson("derived/functions", {}, signal),
  });
  const offered = completions(text.value, cursor.value, tags, functions.data ?? []);

  useLayoutEffect(() => {
    const at = accepted.value?.cursor;
    if (at === undefined) return;
    input.current?.focus();
    input.current?.setSelectionRange(at, at);
  }, [accepted.value]);
  useLayoutEffect(() => {
    document.getElementById(`completion-${chosen.value}`)?.scrollIntoView({ block: "nearest" });
  }, [chosen.value]);

  const followCursor = () => {
    const at = input.current?.selectionStart ?? 0;
    if (at !== cursor.value) chosen.value = 0;
    cursor.value = at;
  };
  const accept = (completion: Completion) => {
    text.value = completion.text;
    cursor.value = completion.cursor;
    chosen.value = 0;
    accepted.value = completion;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const current = offered[chosen.value];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!current || event.isComposing) return;
    if (step) chosen.value = (chosen.value + step + offered.length) % offered.length;
    else if (event.key === "Enter") accept(current);
    else return;
    event.preventDefault();
  };

  return (
    <>
      <input
        ref={input}
        class="field expression"
        role="combobox"
        aria-label="Expression"
        aria-controls="completions"
        aria-expanded={offered.length > 0}
        aria-activedescendant={offered.length > 0 ? `completion-${chosen.value}` : undefined}
        aria-invalid={isInvalid}
        placeholder={'exp("eval/loss")'}
        autocomplete="off"
        spellcheck={false}
        value={text.value}
        onInput={(event) => {
          text.value = event.currentTarget.value;
          followCursor();
        }}
        onKeyDown={onKeyDown}
        onKeyUp={followCursor}
        onClick={followCursor}
      />
      <div id="completions" role="listbox" aria-label="Tags and functions" tabIndex={-1}>
        {offered.map((completion, index) => (
          <button
            type="button"
            class="menu-item"
            key={completion.label}
            id={`completion-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === chosen.value}
            onClick={() => accept(completion)}
          >
            <code class="clip">{completion.label}</code>
            <span class="muted">{completion.description}</span>
          </button>
        ))}
        {offered.length === 0 && <p class="muted">Go on with + - * / or ^.</p>}
        {functions.error && <ErrorNotice error={functions.error} />}
      </div>
    </>
  );
}
