import { isChecked, setChecked } from "./selection";

/** The checkbox that shows or hides these runs. */
export function RunCheckbox({ label, names }: { label: string; names: readonly string[] }) {
  const checked = names.filter(isChecked.value).length;
  return (
    <input
      type="checkbox"
      class="tick"
      aria-label={label}
      checked={checked > 0}
      indeterminate={checked > 0 && checked < names.length}
      onChange={() => setChecked(names, checked < names.length)}
    />
  );
}
