import { selectedRuns } from "../runs/selection";
import { count } from "../ui/names";

export function GraphView() {
  const withGraph = selectedRuns.value.filter((run) => run.graphs > 0);
  return <p class="notice">{count(withGraph.length, "run")} with a graph.</p>;
}
