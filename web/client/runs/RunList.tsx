import "./runs.css";
import { useRef } from "preact/hooks";
import { runs } from "../state/overview";
import { textWidth } from "../ui/fitLabels";
import { columnsOf, shorten } from "../ui/labels";
import { count } from "../ui/names";
import { SearchBox } from "../ui/SearchBox";
import { useSize } from "../ui/useSize";
import { VirtualList } from "../ui/VirtualList";
import { StarFilter } from "./editing/Marks";
import { WorkspaceFooter } from "./editing/WorkspaceFooter";
import { type Entry, entries, onlyTicked } from "./entries";
import { GroupControls } from "./GroupControls";
import { RuleField } from "./RuleField";
import { RunCheckbox } from "./RunCheckbox";
import { INDENT, RunRow } from "./RunRow";
import { runRule } from "./rule";
import { listedRuns, runSearch, selectedRuns } from "./selection";

const ROW_HEIGHT = 26;
const FONT = "13px";
/** What a row needs besides its label: the padding, the checkbox, the colour and the live dot. */
const ROW_CONTROLS = 78;
const BADGE = 26;
/** How many of the longest texts are measured, to learn the width of a column. */
const MEASURED = 20;

let cached = { key: "", labels: new Map<string, string>() };

/** Labels for the texts that do not fit. Texts of one depth are cut so that they still differ. */
function labelsOf(all: readonly Entry[], width: number): Map<string, string> {
  const roomOf = ({ depth, runs: [run], isOpen }: Entry) => {
    const badge = isOpen !== undefined || run?.members || run?.tracked ? BADGE : 0;
    return width - ROW_CONTROLS - depth * INDENT - badge;
  };
  const key = all.map((entry) => `${roomOf(entry)} ${entry.text}`).join("\n");
  if (key === cached.key) return cached.labels;
  const labels = new Map<string, string>();
  for (const depth of new Set(all.map((entry) => entry.depth))) {
    const level = all.filter((entry) => entry.depth === depth);
    const longest = level.toSorted((a, b) => b.text.length - a.text.length).slice(0, MEASURED);
    const fitting = longest.map((entry) => {
      const share = roomOf(entry) / textWidth(entry.text, FONT);
      return share < 1 ? Math.floor(share * columnsOf(entry.text)) : Infinity;
    });
    const columns = Math.max(8, Math.min(...fitting));
    if (columns === Infinity) continue;
    const texts = [...new Set(level.map(({ text }) => text))];
    for (const [index, label] of shorten(texts, columns).entries())
      labels.set(`${depth} ${texts[index]}`, label);
  }
  cached = { key, labels };
  return labels;
}

export function RunList() {
  const list = useRef<HTMLElement>(null);
  const { width } = useSize(list);
  const [shown, total] = [selectedRuns.value.length, runs.value.length];
  const labels = width > 0 ? labelsOf(entries.value, width) : undefined;
  return (
    <aside class="run-list" aria-label="Runs" ref={list}>
      <div class="run-controls">
        <SearchBox label="Search runs (regex)" text={runSearch} shortcut="r" />
        {(total > 1 || runRule.value) && <RuleField />}
        {total > 1 && <GroupControls />}
      </div>
      <div class="run-row">
        <RunCheckbox label="All runs" names={listedRuns.value.map((run) => run.name)} />
        <span class="muted run-name">
          {shown < total && `${shown.toLocaleString("en")} of `}
          {count(total, "run")}
        </span>
        {(shown < listedRuns.value.length || onlyTicked.value) && (
          <button
            type="button"
            class="link only-ticked"
            onClick={() => {
              onlyTicked.value = !onlyTicked.value;
            }}
          >
            {onlyTicked.value ? "List all" : "List ticked"}
          </button>
        )}
        {runs.value.some((run) => run.marks?.merged.star) && <StarFilter />}
      </div>
      <VirtualList class="run-rows" items={entries.value} heightOf={() => ROW_HEIGHT} margin={200}>
        {(rows, above, below) => (
          <ul style={{ padding: `${above}px 0 ${below}px` }}>
            {rows.map((entry) => (
              <RunRow
                key={`${entry.kind} ${entry.isOpen === undefined ? entry.runs[0]?.id : entry.name}`}
                entry={entry}
                label={labels?.get(`${entry.depth} ${entry.text}`) ?? entry.text}
              />
            ))}
          </ul>
        )}
      </VirtualList>
      <WorkspaceFooter />
    </aside>
  );
}
