import "./notice.css";
import { useEffect } from "preact/hooks";
import { outcome, redo, undo } from "../state/workspace";
import { IconButton } from "../ui/Icon";

const SHOWN_MS = 10_000;
const TEXT_FIELDS =
  "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=color])";

/** A text field keeps its own Ctrl-Z. */
function onKeyDown(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.matches(TEXT_FIELDS);
  if (isTyping || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  void (event.shiftKey ? redo() : undo());
}

function dismiss(): void {
  outcome.value = null;
}

/** Says how the last change to the workspace ended, and offers Undo. A failure stays until it is dismissed. */
export function EditNotice() {
  const shown = outcome.value;
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  useEffect(() => {
    const timer = shown?.kind === "failed" ? undefined : setTimeout(dismiss, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  if (!shown) return null;

  const { lead, action, hint, act } = {
    saved: { lead: "Saved:", action: "Undo", hint: "Ctrl-Z", act: undo },
    undone: { lead: "Undone:", action: "Redo", hint: "Ctrl-Shift-Z", act: redo },
    failed: { lead: "", action: "Try again", hint: undefined, act: shown.retry },
  }[shown.kind];
  const onClick = () => {
    if (shown.kind === "failed") dismiss();
    void act?.();
  };
  return (
    <div class={`edit-notice ${shown.kind}`} role={shown.kind === "failed" ? "alert" : "status"}>
      <span>
        {lead && <span class="muted">{lead} </span>}
        {shown.text}
      </span>
      <button type="button" class="button" title={hint} onClick={onClick}>
        {action}
      </button>
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}
