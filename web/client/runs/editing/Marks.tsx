import type { Run } from "../../state/overview";
import { Icon } from "../../ui/Icon";
import { runSearch, STAR } from "../selection";

/** A run's labels, note and star, in its row. */
export function Marks({ run }: { run: Run }) {
  const { labels = [], note, star } = run.marks?.merged ?? {};
  return (
    <>
      {labels.length > 0 && (
        <span class="run-labels clip" title={labels.join(", ")}>
          {labels.join(", ")}
        </span>
      )}
      {note && (
        <span class="run-mark" role="img" aria-label={`Note: ${note}`} title={note}>
          <Icon name="note" />
        </span>
      )}
      {star && (
        <span class="run-mark starred" role="img" aria-label="Starred" title="Starred">
          <Icon name="star" />
        </span>
      )}
    </>
  );
}

/** Searches for the starred runs, since few keyboards have a key for the star. */
export function StarFilter() {
  const isOn = runSearch.value === STAR;
  return (
    <button
      type="button"
      class={`run-mark ${isOn ? "starred" : ""}`}
      aria-label="List only the starred runs"
      title="List only the starred runs"
      aria-pressed={isOn}
      onClick={() => {
        runSearch.value = isOn ? "" : STAR;
      }}
    >
      <Icon name="star" />
    </button>
  );
}
