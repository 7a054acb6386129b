/** Labelled controls bound to signals. */

export function Switch({ label, on }: { label: string; on: { value: boolean } }) {
  return (
    <label class="control">
      <input
        type="checkbox"
        checked={on.value}
        onChange={() => {
          on.value = !on.value;
        }}
      />
      {label}
    </label>
  );
}

interface SelectProps<T extends string | number> {
  label: string;
  value: { value: T };
  /** Each value with its label. */
  choices: readonly (readonly [T, string])[];
}

export function Select<T extends string | number>({ label, value, choices }: SelectProps<T>) {
  return (
    <label class="control">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value.value}
        onChange={(event) => {
          const [choice] = choices[event.currentTarget.selectedIndex] ?? [value.value];
          value.value = choice;
        }}
      >
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Adapts a value and a setter to the interface of a signal. */
export function controlled<T>(current: T, choose: (value: T) => void): { value: T } {
  return {
    get value() {
      return current;
    },
    set value(next) {
      choose(next);
    },
  };
}
