import { useState } from "preact/hooks";

interface Props {
  label: string;
  value: number | null;
  placeholder: string;
  allows?(value: number): boolean;
  /** Called on Enter or on leaving the field; with null if it is empty. */
  onChange(value: number | null): void;
}

const SUFFIXES: Record<string, string> = { k: "e3", m: "e6", b: "e9" };

/** Accepts forms such as 1e-3, 20k and 1,000. */
export function NumberField({ label, value, placeholder, allows, onChange }: Props) {
  const [draft, setDraft] = useState<string | null>(null);
  const parse = (text: string) =>
    text.trim() === ""
      ? null
      : +text
          .replace(/,(?=\d{3})/g, "")
          .replace(/[kmb]\s*$/i, (end) => SUFFIXES[end.trim().toLowerCase()] ?? "");
  const valid = (text: string) => {
    const number = parse(text);
    return number === null || (Number.isFinite(number) && (allows?.(number) ?? true));
  };
  return (
    <input
      class="field number"
      inputMode="decimal"
      aria-label={label}
      title={label}
      aria-invalid={draft !== null && !valid(draft)}
      placeholder={placeholder}
      value={draft ?? value ?? ""}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onChange={({ currentTarget: { value: text } }) => {
        if (!valid(text)) return;
        onChange(parse(text));
        setDraft(null);
      }}
      onBlur={() => setDraft(null)}
    />
  );
}
