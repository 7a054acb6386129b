/** The editor of a figure for a paper. The server draws the preview, as it does for `board plot`. */
import "./figure.css";
import { fetchJson } from "../api/client";
import type { FigurePreview } from "../api/generated";
import { isSmoothed } from "../curves/panels";
import { ignoreOutliers } from "../curves/settings";
import { Smoothing, XAxisMenu } from "../curves/Toolbar";
import { groupBy, groupError, groups } from "../runs/groups";
import { revisionKey } from "../state/overview";
import { sameJson, throttle } from "../state/Resource";
import { useResource } from "../state/useResource";
import { ErrorNotice } from "../ui/errors";
import { Switch } from "../ui/fields";
import { Downloads } from "./Downloads";
import { NoPanels } from "./NoPanels";
import { LegendNames, Options } from "./Options";
import { Panels } from "./Panels";
import { Preview } from "./Preview";
import { figureRequest, figureSources } from "./request";
import { panels } from "./settings";

export function FigureView() {
  const [request, isEmpty] = [figureRequest(), panels.value.length === 0];
  const awaitsGroups = groupBy.value !== "" && !groups.value && !groupError.value;
  const isReady = !isEmpty && !awaitsGroups;
  // An edit is a refresh, not another query, so that typing keeps only one drawing under way.
  const { data, error } = useResource<FigurePreview | null>(
    {
      key: String(isReady),
      revision: JSON.stringify(request) + revisionKey(figureSources().flatMap(({ runs }) => runs)),
      load: async (signal) => (isReady ? fetchJson("figure/preview", request, signal) : null),
    },
    { pauseMs: throttle(100), equals: sameJson },
  );
  const preview = isEmpty ? null : data;
  return (
    <>
      <div class="toolbar curves-toolbar">
        <XAxisMenu />
        <Switch label="Ignore outliers" on={ignoreOutliers} />
        <Switch label="Smooth" on={isSmoothed} />
        {isSmoothed.value && <Smoothing />}
        {!isEmpty && <Downloads serverLacksFont={Boolean(preview?.missingFont)} />}
      </div>
      <div class="figure-editor">
        <div class="figure-preview">
          {isEmpty ? (
            <NoPanels />
          ) : error ? (
            <ErrorNotice error={error} />
          ) : (
            preview && <Preview preview={preview} />
          )}
        </div>
        <aside class="figure-settings" aria-label="Figure settings">
          <Panels defaultLabels={preview?.defaultLabels ?? []} />
          <Options />
          <LegendNames names={preview?.names ?? []} />
        </aside>
      </div>
    </>
  );
}
