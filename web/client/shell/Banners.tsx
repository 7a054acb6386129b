import { ConnectionError } from "../api/errors";
import { pageIsOutdated } from "../api/version";
import { overviewError } from "../state/connection";
import { workspaceOverview } from "../state/overview";
import { MissingView } from "../views/ViewsMenu";

/** Says why the page is not live, that it should be reloaded, or why the workspace cannot be saved. */
export function Banners() {
  const error = overviewError.value;
  const file = workspaceOverview.value?.file;
  return (
    <>
      {pageIsOutdated.value && (
        <div class="banner info" role="status">
          The server now runs another version of Scopeboard. Reloading keeps this view.
          <button type="button" class="button" onClick={() => location.reload()}>
            Reload
          </button>
        </div>
      )}
      {file?.problem && (
        <div class="banner" role="alert">
          No change can be saved, and the workspace file is left as it is. <code>{file.path}</code>:{" "}
          {file.problem}
        </div>
      )}
      {file?.warning && (
        <div class="banner info" role="status">
          <code>{file.path}</code>: {file.warning}
        </div>
      )}
      <MissingView />
      {error && (
        <div class="banner" role="alert">
          {error instanceof ConnectionError
            ? "The server is not answering. The page shows the last data, and will update when the server is back."
            : `Live updates are paused: ${error.message}. The page will try again.`}
        </div>
      )}
    </>
  );
}
