import { Icon } from "../ui/Icon";
import { Popover } from "../ui/Popover";
import { canNotify, isNotifying, permission, setNotifying } from "./notifications";

function advice(): string {
  if (!canNotify) return "Browsers allow notifications only on localhost or over HTTPS.";
  if (permission.value === "denied")
    return "The browser's settings block this site's notifications.";
  return "Keep this tab open. Without a browser, use board watch.";
}

export function NotifyMenu() {
  return (
    <Popover
      label="Notifications"
      class="icon-button"
      buttonContent={<Icon name={isNotifying.value ? "bell" : "bellOff"} />}
    >
      {() => (
        <>
          <label class="control">
            <input
              type="checkbox"
              checked={isNotifying.value}
              disabled={!canNotify}
              onChange={async ({ currentTarget: box }) => {
                await setNotifying(box.checked);
                box.checked = isNotifying.value;
              }}
            />
            Notify me of new errors and warnings
          </label>
          <span class="muted" role="status">
            {advice()}
          </span>
        </>
      )}
    </Popover>
  );
}
