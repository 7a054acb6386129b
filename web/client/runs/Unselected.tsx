/** The empty states that the selection of runs causes. */
import { batch } from "@preact/signals";
import { type Run, runs } from "../state/overview";
import { Empty } from "../ui/Empty";
import { count } from "../ui/names";
import { isRuleApplied, runRule } from "./rule";
import { listedRuns, runSearch, selectedRuns, setChecked } from "./selection";

/** Checks these runs, and clears the search and the rule if they hide all of them. */
function select(wanted: readonly Run[]): void {
  const listed = new Set(listedRuns.value);
  const found = wanted.filter((run) => listed.has(run));
  batch(() => {
    if (found.length === 0) runSearch.value = runRule.value = "";
    setChecked(
      (found.length > 0 ? found : wanted).map((run) => run.name),
      true,
    );
  });
}

/** For when the search matches no run, or no run that it matches is checked. */
export function NoRunSelected() {
  const [search, listed] = [runSearch.value, listedRuns.value];
  if (listed.length === 0 && runRule.value) {
    if (!isRuleApplied.value) return null;
    return (
      <Empty action="Clear the filter" onAction={() => (runRule.value = "")}>
        No run matches the filter “{runRule.value}”{search && ` and the search “${search}”`}.
      </Empty>
    );
  }
  if (listed.length === 0) {
    return (
      <Empty action="Clear the search" onAction={() => (runSearch.value = "")}>
        No run matches the search “{search}”.
      </Empty>
    );
  }
  return (
    <Empty action={`Select ${count(listed.length, "run")}`} onAction={() => select(listed)}>
      {search ? `No run that matches the search “${search}” is selected.` : "No run is selected."}
    </Empty>
  );
}

/** For when no selected run has `what`, such as "this tag". It offers the runs that have it. */
export function NotInSelection({ what, has }: { what: string; has(run: Run): boolean }) {
  const others = runs.value.filter(has);
  if (others.length === 0) return <p class="notice">No run has {what}.</p>;
  if (selectedRuns.value.length === 0) return <NoRunSelected />;
  return (
    <Empty action="Select the runs that do" onAction={() => select(others)}>
      No selected run has {what}.
    </Empty>
  );
}
