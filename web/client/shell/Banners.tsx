import { ConnectionError } from "../api/errors";
import { pageIsOutdated } from "../api/version";
import { overviewError } from "../state/connection";

/** Says why the page is not live, or that it should be reloaded. */
export function Banners() {
  const error = overviewError.value;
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
