import { useSignal } from "@preact/signals";
import { shorten } from "./labels";
import { matcher } from "./names";
import { SearchBox } from "./SearchBox";

const LISTED = 50;
const LABEL_CHARS = 34;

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
  const labels = shorten(listed, LABEL_CHARS);
  return (
    <div class="picker">
      <SearchBox label={label} text={search} />
      <div class="picker-list">
        {listed.map((name, index) => (
          <label class="control" key={name} title={name}>
            <input
              type="checkbox"
              aria-label={name}
              checked={chosen.includes(name)}
              onChange={() => onToggle(name)}
            />
            <div class="clip">{labels[index]}</div>
          </label>
        ))}
        {found.length > LISTED && (
          <span class="muted">Search to find the other {found.length - LISTED}.</span>
        )}
      </div>
    </div>
  );
}
