interface Props {
  /** What is shown beside the field. */
  caption: string;
  /** The field's name, if the caption does not tell it from others. */
  label?: string;
  value: string;
  placeholder?: string;
  onInput(text: string): void;
}

export function TextField({ caption, label = caption, value, placeholder, onInput }: Props) {
  return (
    <label class="control">
      <span class="clip" title={label}>
        {caption}
      </span>
      <input
        class="field"
        aria-label={label}
        value={value}
        placeholder={placeholder}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}
