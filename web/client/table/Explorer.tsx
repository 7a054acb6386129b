import { useEffect } from "preact/hooks";
import { listedRuns, runSearch } from "../runs/selection";
import { NoRunSelected } from "../runs/Unselected";
import { Empty } from "../ui/Empty";
import { ErrorNotice } from "../ui/errors";
import { Switch } from "../ui/fields";
import { brushes, setBrushes, watchBrushedRuns } from "./brushes";
import { Grid } from "./Grid";
import { CsvButton, SettingsMenu } from "./leftOut";
import * as model from "./model";
import { Parallel } from "./Parallel";
import { ColumnMenu, NoMatch, Problems, TableToolbar } from "./parts";
import { Scatter } from "./Scatter";

/** Every run with its settings, under two plots. */
export function Explorer() {
  if (model.tableError.value) return <ErrorNotice error={model.tableError.value} />;
  return model.table.value ? <Loaded {...model.table.value} /> : null;
}

function Loaded({ metrics, chosen }: { metrics: string[]; chosen: string[] }) {
  useEffect(watchBrushedRuns, []);
  const [rows, brushed] = [model.rows.value, [...brushes.value.keys()]];
  return (
    <>
      <TableToolbar>
        {brushed.length > 0 && (
          <button
            type="button"
            class="link"
            onClick={() => setBrushes(brushed.map((key) => [key, null]))}
          >
            Clear brushes
          </button>
        )}
        <Switch label="Only columns that differ" on={model.onlyDiffering} />
        <SettingsMenu />
        <ColumnMenu noun="tag" names={metrics} shown={chosen} chosen={model.chosenMetrics} />
        <CsvButton />
      </TableToolbar>
      <Problems
        problems={model.filter.value.problems}
        ignored="That part of the filter is ignored."
      />
      {rows.length > 1 && (
        <div class="panels">
          <Parallel />
          <Scatter />
        </div>
      )}
      {rows.length > 0 ? <Grid /> : <NoRows />}
    </>
  );
}

/** Says why the table is empty. */
function NoRows() {
  if (listedRuns.value.length === 0) return <NoRunSelected />;
  const query = model.rowQuery.value;
  if (!query) return <p class="notice">No run has logged settings or scalars.</p>;
  if (runSearch.value && model.allRows.value.some(model.filter.value.passes)) {
    return (
      <Empty action="Clear the search" onAction={() => (runSearch.value = "")}>
        The search “{runSearch.value}” hides every run that matches the filter.
      </Empty>
    );
  }
  return <NoMatch />;
}
