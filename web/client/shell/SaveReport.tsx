import { fetchFile } from "../api/client";
import { pins, tagFilter } from "../cards/settings";
import { smoothing, tagsOf } from "../curves/settings";
import { selectedRuns } from "../runs/selection";
import { scalarTags } from "../runs/tags";
import { count, matcher } from "../ui/names";
import { type DownloadOption, SaveMenu } from "../ui/SaveMenu";

function report(): DownloadOption[] {
  const runs = selectedRuns.value.map((run) => run.id);
  const tags = [
    ...new Set([
      ...pins.value.flatMap(tagsOf),
      ...scalarTags.value.filter(matcher(tagFilter.value)),
    ]),
  ];
  // With no filter or pins, the server chooses which tags to omit if there are too many.
  const chosen = tagFilter.value || pins.value.length > 0 ? tags : [];
  const make = () =>
    fetchFile("report", { runs, tags: chosen, smoothing: smoothing.value }, ["text/html"]);
  const note = `report of ${count(runs.length, "run")} and ${count(tags.length || scalarTags.value.length, "tag")}`;
  return [{ file: "report.html", note, make }];
}

/** Saves the output of `board report` for the selected runs, and the pinned and filtered tags. */
export function SaveReport() {
  return <SaveMenu label="Save a report" icon="report" options={report} />;
}
