import "./table.css";
import { useEffect } from "preact/hooks";
import { listedRuns, runSearch } from "../runs/selection";
import { NoRunSelected } from "../runs/Unselected";
import { save } from "../ui/download";
import { Empty } from "../ui/Empty";
import { ErrorNotice } from "../ui/errors";
import { Switch } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { count, toggled } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { SearchBox } from "../ui/SearchBox";
import { brushes, setBrushes, watchBrushedRuns } from "./brushes";
import { toCsv } from "./cells";
import { Grid } from "./Grid";
import * as model from "./model";
import { Parallel } from "./Parallel";
import { Scatter } from "./Scatter";

export function TableView() {
  if (model.tableError.value) return <ErrorNotice error={model.tableError.value} />;
  return model.table.value ? <Loaded {...model.table.value} /> : null;
}

function Loaded({ metrics, chosen }: { metrics: string[]; chosen: string[] }) {
  useEffect(watchBrushedRuns, []);
  const [rows, brushed] = [model.rows.value, [...brushes.value.keys()]];
  const buttonContent = (
    <>
      {count(chosen.length, "tag")}
      <Icon name="down" />
    </>
  );
  return (
    <>
      <div class="toolbar table-toolbar">
        <SearchBox label="Filter rows: adam lr<0.01" text={model.rowQuery} shortcut="/" />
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
        <Popover class="button" label="Choose tags" buttonContent={buttonContent}>
          {() => (
            <Picker
              label="Find a tag"
              names={metrics}
              chosen={model.chosenMetrics.value.length > 0 ? model.chosenMetrics.value : chosen}
              onToggle={(tag) => {
                const before = model.chosenMetrics.value;
                model.chosenMetrics.value = toggled(before.length > 0 ? before : chosen, tag);
              }}
            />
          )}
        </Popover>
        <button
          type="button"
          class="button"
          onClick={() =>
            save("runs.csv", new Blob([toCsv(model.columns.value, rows)], { type: "text/csv" }))
          }
        >
          <Icon name="download" />
          CSV
        </button>
      </div>
      {model.filter.value.problems.map((problem) => (
        <p class="filter-problem" role="alert" key={problem}>
          <Icon name="warning" />
          <span>
            {problem} <span class="muted">That part of the filter is ignored.</span>
          </span>
        </p>
      ))}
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
  return (
    <Empty action="Clear the filter" onAction={() => (model.rowQuery.value = "")}>
      No run matches the filter “{query}”.
    </Empty>
  );
}
