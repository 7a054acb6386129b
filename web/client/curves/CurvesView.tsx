import { selectedRuns } from "../runs/selection";
import { count } from "../ui/names";

export function CurvesView() {
  const tags = new Set(selectedRuns.value.flatMap((run) => run.tags));
  return <p class="notice">{count(tags.size, "tag")}.</p>;
}
