import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

const MAX_LENGTH = 100;

interface Props {
  label: string;
  initial?: string;
  focused?: boolean;
  /** The button's text for a name. Null refuses the name, which another view has. */
  actionFor(name: string): string | null;
  onSubmit(name: string): void;
}

/** A field for the name of a view, and its button. */
export function NameForm({ label, initial = "", focused, actionFor, onSubmit }: Props) {
  const text = useSignal(initial);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!focused) return;
    field.current?.focus();
    field.current?.select();
  }, []);
  const name = text.value.trim();
  const action = actionFor(name);
  return (
    <form
      class="view-name"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(name);
      }}
    >
      <input
        class="field"
        ref={field}
        aria-label={label}
        aria-invalid={action === null}
        placeholder={label}
        maxLength={MAX_LENGTH}
        spellcheck={false}
        value={text.value}
        onInput={(event) => {
          text.value = event.currentTarget.value;
        }}
      />
      <button type="submit" class="button" disabled={!name || action === null}>
        {action ?? "Name is taken"}
      </button>
    </form>
  );
}
