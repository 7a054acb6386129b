import { useSignal } from "@preact/signals";
import { matcher } from "./names";
import { SearchBox } from "./SearchBox";

const LISTED = 50;

interface Props {
  label: string;
  names: readonly string[];
  chosen: readonly string[];
  onToggle(name: string): void;
}

/** A searchable list of check boxes, for any number of names. */
export function Picker({ label, names, chosen, onToggle }: Props) {
  const search = useSignal("");
  const found = names.filter(matcher(search.value));
  const listed = [
    ...chosen.filter((name) => !found.slice(0, LISTED).includes(name)),
    ...found.slice(0, LISTED),
  ];
  return (
    <div class="picker">
      <SearchBox label={label} text={search} />
      <div class="picker-list">
        {listed.map((name) => (
          <label class="control" key={name} title={name}>
            <input
              type="checkbox"
              checked={chosen.includes(name)}
              onChange={() => onToggle(name)}
            />
            <div class="clip">{name}</div>
          </label>
        ))}
        {found.length > LISTED && (
          <span class="muted">Search to find the other {found.length - LISTED}.</span>
        )}
      </div>
    </div>
  );
}
