import { useComputed } from "@preact/signals";
import { FindingCount } from "../findings/FindingsView";
import { NotifyMenu } from "../findings/NotifyMenu";
import { isLive, onlyModels, runs, status } from "../state/overview";
import { chosenView, offeredViews, VIEWS, view } from "../state/view";
import { IconButton } from "../ui/Icon";
import { switchTheme, theme } from "../ui/theme";
import { ViewsMenu } from "../views/ViewsMenu";
import { Problems } from "./Problems";
import { SaveReport } from "./SaveReport";
import { sidebarOpen } from "./sidebar";

export function Header() {
  const logdirs = status.value?.logdirs.join(", ");
  const dark = theme.value === "dark";
  return (
    <header class="header">
      {!onlyModels.value && (
        <IconButton
          icon="sidebar"
          label={sidebarOpen.value ? "Hide the run list" : "Show the run list"}
          onClick={() => {
            sidebarOpen.value = !sidebarOpen.value;
          }}
        />
      )}
      <h1>Scopeboard</h1>
      <nav aria-label="Views">
        {offeredViews.value.map((name) => (
          <button
            key={name}
            type="button"
            aria-current={view.value === name ? "page" : undefined}
            onClick={() => {
              chosenView.value = name;
            }}
          >
            {VIEWS[name]}
            {name === "findings" && <FindingCount />}
          </button>
        ))}
      </nav>
      {!onlyModels.value && <ViewsMenu />}
      <span class="logdir clip" title={logdirs}>
        <bdi>{logdirs}</bdi>
      </span>
      <Loading />
      <LiveCount />
      <Problems />
      {!onlyModels.value && <NotifyMenu />}
      {!onlyModels.value && <SaveReport />}
      <IconButton
        icon={dark ? "sun" : "moon"}
        label={dark ? "Light theme" : "Dark theme"}
        onClick={switchTheme}
      />
    </header>
  );
}

function Loading() {
  const loading = status.value?.loading;
  if (!loading) return null;
  const share = loading.total > 0 ? loading.done / loading.total : 0;
  return (
    <label class="control loading">
      <span>Loading {Math.floor(100 * share)}%</span>
      <progress value={share} />
    </label>
  );
}

function LiveCount() {
  const live = useComputed(() => runs.value.filter(isLive).length).value;
  if (live === 0) return null;
  return (
    <span class="control muted">
      <i class="live-dot" />
      {live} live
    </span>
  );
}
