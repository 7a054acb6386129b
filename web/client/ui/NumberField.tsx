import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { readNumber } from "./readNumber";

interface Props {
  label: string;
  value: number | null;
  placeholder: string;
  allows?(value: number): boolean;
  /** The message for a number that `allows` refuses. */
  rule?: string;
  /** Called on Enter or on leaving the field; with null if it is empty. */
  onChange(value: number | null): void;
}

const GAP = 4;

/** Text that is refused stays in the field, with the reason, until it is changed or Escape is pressed. */
export function NumberField({ label, value, placeholder, allows, rule, onChange }: Props) {
  const [draft, setDraft] = useState<{ text: string; error?: string } | null>(null);
  const input = useRef<HTMLInputElement>(null);
  const message = useRef<HTMLParagraphElement>(null);
  const id = useId();
  const submit = (text: string) => {
    const { value: number = null, error } = text.trim() === "" ? {} : readNumber(text);
    if (error) return setDraft({ text, error });
    if (number !== null && allows?.(number) === false)
      return setDraft({ text, error: rule ?? "This number is out of range." });
    setDraft(null);
    onChange(number);
  };
  useLayoutEffect(() => setDraft((old) => (old?.error ? null : old)), [value]);
  useLayoutEffect(() => {
    if (!input.current || !message.current) return;
    const { left, bottom } = input.current.getBoundingClientRect();
    const { style, offsetWidth } = message.current;
    style.left = `${Math.max(GAP, Math.min(left, innerWidth - offsetWidth - GAP))}px`;
    style.top = `${bottom + GAP}px`;
  });
  return (
    <>
      <input
        ref={input}
        class="field number"
        inputMode="decimal"
        aria-label={label}
        title={label}
        aria-invalid={draft?.error !== undefined}
        aria-describedby={draft?.error && id}
        placeholder={placeholder}
        value={draft?.text ?? value ?? ""}
        onInput={(event) => setDraft({ text: event.currentTarget.value })}
        onChange={(event) => submit(event.currentTarget.value)}
        onBlur={() => setDraft((old) => (old?.error ? old : null))}
        onKeyDown={(event) => event.key === "Escape" && setDraft(null)}
      />
      {draft?.error && (
        <p class="field-error" role="alert" id={id} ref={message}>
          {draft.error}
        </p>
      )}
    </>
  );
}
