import "./table.css";
import { Explorer } from "./Explorer";
import { mode } from "./model";
import { ResultsView } from "./results/ResultsView";

export function TableView() {
  return mode.value === "results" ? <ResultsView /> : <Explorer />;
}
