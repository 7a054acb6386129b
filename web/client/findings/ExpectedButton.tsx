import type { Finding } from "../api/generated";
import { chosenFinding, keyOf, kindName } from "../state/findings";
import { idsOf, type Run } from "../state/overview";
import { canEdit, type Edit, edit, workspace } from "../state/workspace";

/** Marks a finding as no cause for alarm, in the workspace, or takes the mark away. */
export function ExpectedButton({ finding, run }: { finding: Finding; run: Run }) {
  const { kind, tag, expected } = finding;
  const mark = tag === null ? kind : `${kind}:${tag}`;
  const marksOf = (id: string) => workspace.value.trials[id]?.expected ?? [];
  const setMarks = (id: string, marks: string[]): Edit => ({
    path: ["trials", id, "expected"],
    value: marks.length > 0 ? marks : null,
  });
  const isOther = (other: string) => other !== mark && other !== kind;
  const toggle = () => {
    // It moves to the end of the list, and should stay the chosen one.
    chosenFinding.value = keyOf(finding);
    const subject = `${kindName(finding)} in ${run.name}`;
    if (!expected) return edit(`Expect ${subject}`, [setMarks(run.id, [...marksOf(run.id), mark])]);
    const marked = [...new Set(idsOf(run))].filter((id) => !marksOf(id).every(isOther));
    const edits = marked.map((id) => setMarks(id, marksOf(id).filter(isOther)));
    return edit(`Stop expecting ${subject}`, edits);
  };
  return (
    <button
      type="button"
      class="button"
      disabled={!canEdit.value}
      title={
        canEdit.value
          ? "An expected finding does not fail board check, or raise an alarm in board watch"
          : "The workspace cannot be changed from this page"
      }
      onClick={() => void toggle()}
    >
      {expected ? "No longer expected" : "Mark as expected"}
    </button>
  );
}
