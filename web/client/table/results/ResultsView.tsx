import "./results.css";
import type { ResultsAnswer } from "../../api/generated";
import { groupBy } from "../../runs/groups";
import { selectedRuns } from "../../runs/selection";
import { NoRunSelected } from "../../runs/Unselected";
import { ErrorNotice } from "../../ui/errors";
import { Select } from "../../ui/fields";
import { chosenMetrics, rowQuery } from "../model";
import { ColumnMenu, NoMatch, Problems, TableToolbar } from "../parts";
import { ExportMenu } from "./ExportMenu";
import { Importance } from "./Importance";
import { NamesMenu } from "./NamesMenu";
import { ResultsGrid } from "./ResultsGrid";
import { chosenSettings, results, shown, statistic } from "./state";

type Choice = readonly [value: string, label: string];

const AT_BEST = "at-best:";
const ROWS: Choice[] = [
  ["", "Each run"],
  ["seed", "Mean over seeds"],
  ["folder", "Mean over each folder"],
];
const STATISTICS: Choice[] = [
  ["last", "Last"],
  ["best", "Best"],
  ["min", "Lowest"],
  ["max", "Highest"],
];

export function ResultsView() {
  const { data, error } = results.value;
  return (
    <>
      <TableToolbar>
        <ExportMenu />
      </TableToolbar>
      <Controls answer={data} />
      {error ? <ErrorNotice error={error} /> : data && <Loaded answer={data} />}
    </>
  );
}

function Controls({ answer }: { answer: ResultsAnswer | undefined }) {
  const [rule, tags] = [groupBy.value, shown("value:")];
  const own: Choice[] = [[rule, `Mean by ${rule.replace(/^\w+:/, "")}`]];
  const rows = ROWS.some(([value]) => value === rule) ? ROWS : [...ROWS, ...own];
  const current = statistic.value.startsWith(AT_BEST)
    ? [statistic.value.slice(AT_BEST.length)]
    : [];
  const anchors = [...new Set([...(answer?.anchors ?? []), ...tags, ...current])];
  const atBest = anchors.map((tag): Choice => [AT_BEST + tag, `At the best ${tag}`]);
  return (
    <div class="toolbar results-controls">
      <Select label="Rows" value={groupBy} choices={rows} />
      <Select label="Value" value={statistic} choices={[...STATISTICS, ...atBest]} />
      <div class="control">
        <span>Columns</span>
        <ColumnMenu noun="tag" names={answer?.tags ?? []} shown={tags} chosen={chosenMetrics} />
        <ColumnMenu
          noun="setting"
          names={answer?.settings ?? []}
          shown={shown("h:")}
          chosen={chosenSettings}
        />
      </div>
      <NamesMenu answer={answer} />
    </div>
  );
}

function Loaded({ answer }: { answer: ResultsAnswer }) {
  if (selectedRuns.value.length === 0) return <NoRunSelected />;
  return (
    <>
      <Problems problems={answer.problems} ignored="That part is ignored." />
      {answer.ids.length > 0 ? <Panels answer={answer} /> : rowQuery.value && <NoMatch />}
    </>
  );
}

function Panels({ answer: { table, ids, rows } }: { answer: ResultsAnswer }) {
  return (
    <div class="results">
      <section class="panel results-table" aria-label="Results">
        <ResultsGrid table={table} ids={ids} rows={rows} />
        <footer>
          {[table.caption, ...table.notes].map((note) => (
            <p key={note}>{note}</p>
          ))}
        </footer>
      </section>
      <Importance />
    </div>
  );
}
