import "./shell.css";
import { useComputed } from "@preact/signals";
import { CardsView } from "../cards/CardsView";
import { CompareView } from "../compare/CompareView";
import { Toolbar } from "../curves/Toolbar";
import { FigureView } from "../figure/FigureView";
import { FindingsView } from "../findings/FindingsView";
import { GraphView } from "../graph/GraphView";
import { NoData } from "../runs/NoData";
import { RunList } from "../runs/RunList";
import { onlyModels, runs, status } from "../state/overview";
import { view } from "../state/view";
import { TableView } from "../table/TableView";
import { ErrorBoundary, ErrorNotice } from "../ui/errors";
import { lazyComponent } from "../ui/lazyComponent";
import { Banners } from "./Banners";
import { EditNotice } from "./EditNotice";
import { Header } from "./Header";
import { sidebarOpen } from "./sidebar";

const VIEWS = {
  curves: () => <CardsView toolbar={<Toolbar />} />,
  runs: TableView,
  graph: GraphView,
  embeddings: lazyComponent(async () => (await import("../embeddings/lazy")).EmbeddingsView),
  profile: lazyComponent(async () => (await import("../profile/lazy")).ProfileView),
  findings: FindingsView,
  compare: CompareView,
  figure: FigureView,
};

export function App() {
  const hasRuns = useComputed(() => runs.value.length > 0).value;
  const View = VIEWS[view.value];
  return (
    <div class="app">
      <Header />
      <Banners />
      <div class="panes">
        {hasRuns && !onlyModels.value && sidebarOpen.value && <RunList />}
        <main>
          <ErrorBoundary key={view.value} fallback={(error) => <ErrorNotice error={error} />}>
            {hasRuns ? <View /> : status.value && <NoData />}
          </ErrorBoundary>
        </main>
      </div>
      <EditNotice />
    </div>
  );
}
