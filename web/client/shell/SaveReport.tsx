import { fetchFile } from "../api/client";
import { layoutLoaded } from "../curves/layout";
import { selectedRuns } from "../runs/selection";
import { tableError, tableLoaded } from "../table/model";
import { count } from "../ui/names";
import { type DownloadOption, SaveMenu } from "../ui/SaveMenu";
import { reportRequest, shownTags } from "./reportRequest";

async function make(): Promise<Blob> {
  await Promise.all([tableLoaded(), layoutLoaded()]);
  if (tableError.value) throw new Error(tableError.value);
  return fetchFile("report", reportRequest(), ["text/html"]);
}

function report(): DownloadOption[] {
  const [runs, tags] = [count(selectedRuns.value.length, "run"), count(shownTags().size, "tag")];
  return [{ file: "report.html", note: `report of ${runs} and ${tags}`, make }];
}

/** Saves what the page shows as one HTML file. */
export function SaveReport() {
  return <SaveMenu label="Save a report" icon="report" options={report} />;
}
