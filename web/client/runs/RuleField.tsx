import { SearchBox } from "../ui/SearchBox";
import { ruleProblems, runRule } from "./rule";

export function RuleField() {
  return (
    <>
      <SearchBox label="Filter runs (lr<0.01)" icon="filter" text={runRule} />
      {ruleProblems.value.length > 0 && (
        <output class="rule-problems">{ruleProblems.value.join(" ")}</output>
      )}
    </>
  );
}
