import { workspaceOverview } from "../../state/overview";
import { canEdit, moveIntoLogdir } from "../../state/workspace";
import { Icon } from "../../ui/Icon";
import { withCommas } from "../../ui/names";
import { Popover } from "../../ui/Popover";
import { unhide } from "./changes";

const LISTED = 500;

/** Below the run list: where changes are saved, and the hidden runs. */
export function WorkspaceFooter() {
  const { file, hidden = [], readOnly } = workspaceOverview.value ?? {};
  if (!file) return null;
  const name = readOnly ? "Read-only" : "Workspace";
  const hiddenContent = (
    <>
      <Icon name="hide" />
      {withCommas(hidden.length)} hidden
    </>
  );
  return (
    <footer class="workspace-footer">
      <Popover class="quiet" label={name} side="right" buttonContent={name}>
        {() => (
          <div class="workspace-panel">
            <h3>Names, notes and saved views are kept in</h3>
            <code>{file.path}</code>
            {readOnly && <p>Nothing can be changed here: {readOnly}.</p>}
            {!readOnly && file.canMove && (
              <>
                <p>In the logdir, the file can be shared, committed and moved with the logs.</p>
                <button type="button" class="button" onClick={moveIntoLogdir}>
                  Move it into the logdir
                </button>
              </>
            )}
          </div>
        )}
      </Popover>
      {hidden.length > 0 && (
        <Popover class="quiet" label="Hidden runs" side="right" buttonContent={hiddenContent}>
          {() => <HiddenRuns />}
        </Popover>
      )}
    </footer>
  );
}

export function HiddenRuns() {
  const hidden = workspaceOverview.value?.hidden ?? [];
  return (
    <div class="workspace-panel">
      <h3>Hidden from the page and the commands</h3>
      <ul class="hidden-runs">
        {hidden.slice(0, LISTED).map((run) => (
          <li key={run.name}>
            <div>
              <bdi>{run.name}</bdi>
              {run.note && <div class="muted">{run.note}</div>}
            </div>
            {canEdit.value && (
              <button
                type="button"
                class="link"
                aria-label={`Unhide ${run.name}`}
                onClick={() => unhide([run])}
              >
                Unhide
              </button>
            )}
          </li>
        ))}
      </ul>
      {hidden.length > LISTED && <p>The workspace file lists the others.</p>}
      {canEdit.value && hidden.length > 1 && (
        <button type="button" class="button" onClick={() => unhide(hidden)}>
          Unhide all
        </button>
      )}
    </div>
  );
}
