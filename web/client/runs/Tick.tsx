import { isTicked, setTicked } from "./selection";

/** The check box that shows or hides these runs. */
export function Tick({ label, names }: { label: string; names: readonly string[] }) {
  const ticked = names.filter(isTicked.value).length;
  return (
    <input
      type="checkbox"
      class="tick"
      aria-label={label}
      checked={ticked > 0}
      indeterminate={ticked > 0 && ticked < names.length}
      onChange={() => setTicked(names, ticked < names.length)}
    />
  );
}
