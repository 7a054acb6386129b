import { useMemo } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { toggled } from "../ui/names";
import { VirtualList } from "../ui/VirtualList";
import { Card } from "./Card";
import { type Section, sections } from "./sections";
import { cardSize, closedSections, fullChart } from "./settings";

const MIN_WIDTHS = { small: 250, medium: 340, large: 520 };
const [GAP, HEADING, SIDES] = [10, 36, 32];

/** A heading, or one row of a section's cards. */
interface Row {
  section: Section;
  charts?: readonly string[];
}

function rowsOf(all: Section[], closed: readonly string[], columns: number): Row[] {
  return all.flatMap((section) => {
    const length = closed.includes(section.key) ? 0 : Math.ceil(section.charts.length / columns);
    const charts = (row: number) => section.charts.slice(row * columns, (row + 1) * columns);
    return [{ section }, ...Array.from({ length }, (_, row) => ({ section, charts: charts(row) }))];
  });
}

/** Only the cards in the window exist, so only they are fetched and drawn. */
export function CardGrid({ width }: { width: number }) {
  const [all, closed] = [sections.value, closedSections.value];
  const fitting = Math.floor((width - SIDES + GAP) / (MIN_WIDTHS[cardSize.value] + GAP));
  const longest = Math.max(...all.map(({ charts }) => charts.length), all.length > 1 ? 2 : 1);
  const columns = Math.max(1, Math.min(fitting, longest));
  const height = Math.round(
    Math.max(190, Math.min((0.64 * (width - SIDES)) / columns, columns > 1 ? 340 : 460)),
  );
  const rows = useMemo(() => rowsOf(all, closed, columns), [all, closed, columns]);
  const covered = fullChart.value !== "";
  return (
    <VirtualList
      class="cards"
      items={rows}
      heightOf={(row) => (row.charts ? height + GAP : HEADING)}
      margin={40}
    >
      {(shown, above, below) => (
        <div
          class="card-grid"
          inert={covered}
          style={{
            padding: `${above}px 0 ${below}px`,
            "--columns": columns,
            "--card-height": `${height}px`,
          }}
        >
          {shown.flatMap(({ section, charts }) =>
            charts
              ? charts.map((id) => (
                  <div class="card-slot" key={`${section.key}/${id}`}>
                    {!covered && <Card id={id} />}
                  </div>
                ))
              : [
                  <Heading
                    key={`heading ${section.key}`}
                    section={section}
                    open={!closed.includes(section.key)}
                  />,
                ],
          )}
        </div>
      )}
    </VirtualList>
  );
}

function Heading({ section, open }: { section: Section; open: boolean }) {
  return (
    <h2>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => {
          closedSections.value = toggled(closedSections.value, section.key);
        }}
      >
        <Icon name={open ? "down" : "right"} />
        <span class="clip">{section.title}</span>
        <span class="count">{section.charts.length}</span>
      </button>
    </h2>
  );
}
