/** The changes that the run list makes to the workspace. */
import type { HiddenRun, RunMember, TrialEntry } from "../../api/generated";
import type { Run } from "../../state/overview";
import { type Edit, edit, type Json, workspace } from "../../state/workspace";

type Field = keyof TrialEntry;

/** A value goes under the run's id. A removal applies to the entries of all its folders. */
export function fieldEdits({ id, marks }: Run, field: Field, value: Json | null): Edit[] {
  return value === null ? removals(marks?.entries ?? [], field) : [editOf(id, field, value)];
}

function editOf(id: string, field: Field, value: Json | null): Edit {
  return { path: ["trials", id, field], value };
}

function removals(ids: readonly string[], field: Field): Edit[] {
  return ids.map((id) => editOf(id, field, null));
}

export function toggleStar(run: Run) {
  const star = !run.marks?.merged.star;
  return edit(`${star ? "Star" : "Unstar"} ${run.name}`, fieldEdits(run, "star", star || null));
}

export function saveColor(run: Run, color: string | null) {
  const verb = color ? "Change" : "Reset";
  return edit(`${verb} the colour of ${run.name}`, fieldEdits(run, "color", color));
}

export function hide(run: Run) {
  return edit(`Hide ${run.name}`, fieldEdits(run, "hidden", true));
}

export function unhide(runs: readonly HiddenRun[]) {
  const which = runs.length === 1 ? runs[0]?.name : "all runs";
  const entries = runs.flatMap((run) => run.entries);
  return edit(`Unhide ${which}`, removals(entries, "hidden"));
}

export function join(run: Run, earlier: Run) {
  return edit(`Join ${run.name} to ${earlier.name}`, fieldEdits(run, "join", earlier.id));
}

/** Takes a log out of its run. One that was joined by hand only loses that join. */
export function part(run: Run, member: RunMember) {
  // Keras's two folders were joined under the id of their parent.
  const parent = member.role === "split" && (member.id.replace(/\/?[^/]*$/, "") || ".");
  const joined = [member.id, parent].find((id) => id && workspace.value.trials[id]?.join);
  const change = joined ? editOf(joined, "join", null) : editOf(member.id, "apart", true);
  return edit(`Part ${member.id} from ${run.name}`, [change]);
}

export function allowJoining(run: Run) {
  return edit(`Let ${run.name} join again`, fieldEdits(run, "apart", null));
}
