import type { Signal } from "@preact/signals";
import { nameOfId, type Run, runs } from "../state/overview";
import { controlled, Select } from "../ui/fields";
import { selectedRuns } from "./selection";

/**
 * For a view of one run: the run whose id is `chosen`, or else the first that `has` what the view
 * shows, and the control that chooses another. It offers the selected runs, if any of them will do.
 */
export function useRunWith(has: (run: Run) => unknown, chosen: Signal<string>) {
  const selected = selectedRuns.value.filter(has);
  const offered = selected.length > 0 ? selected : runs.value.filter(has);
  const run = offered.find(({ name }) => name === nameOfId(chosen.value)) ?? offered[0];
  const picker = run && offered.length > 1 && (
    <Select
      label="Run"
      value={controlled(run.id, (id) => (chosen.value = id))}
      choices={offered.map(({ id, name }) => [id, name])}
    />
  );
  return { run, picker };
}
