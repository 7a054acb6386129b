import "./table.css";
import { save } from "../ui/download";
import { ErrorNotice } from "../ui/errors";
import { Switch } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { count, toggled } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { SearchBox } from "../ui/SearchBox";
import { toCsv } from "./cells";
import { Grid } from "./Grid";
import * as model from "./model";
import { Parallel } from "./Parallel";
import { Scatter } from "./Scatter";

export function TableView() {
  if (model.tableError.value) return <ErrorNotice error={model.tableError.value} />;
  if (!model.table.value) return null;
  const { metrics, chosen } = model.table.value;
  const [rows, brushed] = [model.rows.value, [...model.brushes.value.keys()]];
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
            onClick={() => model.setBrushes(brushed.map((key) => [key, null]))}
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
      {rows.length > 1 && (
        <div class="panels">
          <Parallel />
          <Scatter />
        </div>
      )}
      {rows.length > 0 ? <Grid /> : <p class="notice">No run matches.</p>}
    </>
  );
}
