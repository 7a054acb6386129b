import { useMemo } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { toggled } from "../ui/names";
import { VirtualList } from "../ui/VirtualList";
import { Card, sections } from "./registry";
import { type Part, rowsOf } from "./rows";
import { cardSize, closedSections, fullCard } from "./settings";

const MIN_WIDTHS = { small: 250, medium: 340, large: 520 };
const [GAP, HEADING, SIDES, LEGEND] = [10, 36, 32, 18];

/** Only the cards in the viewport are mounted, so only those are loaded and drawn. */
export function CardGrid({ width }: { width: number }) {
  const [all, closed] = [sections.value, closedSections.value];
  const fitting = Math.floor((width - SIDES + GAP) / (MIN_WIDTHS[cardSize.value] + GAP));
  const total = all.reduce((sum, { cards }) => sum + cards.length, 0);
  const columns = Math.max(1, Math.min(fitting, total));
  const height =
    LEGEND +
    Math.round(
      Math.max(190, Math.min((0.68 * (width - SIDES)) / columns, columns > 1 ? 340 : 460)),
    );
  const rows = useMemo(() => rowsOf(all, closed, columns), [all, closed, columns]);
  const covered = fullCard.value !== "";
  const heightOf = (row: Part[]) =>
    (row[0]?.first ? HEADING : 0) + (row.some((part) => part.open) ? height + GAP : 0);

  // The grid is flat, so that a card stays mounted when it moves to another row.
  const place = (part: Part, row: number) => [
    part.first && <Heading key={`heading ${part.section.key}`} part={part} line={2 * row + 1} />,
    ...(part.open ? part.cards : []).map((id, index) => (
      <div
        class="card-slot"
        key={`${part.section.key}/${id}`}
        style={{ gridArea: `${2 * row + 2} / ${part.column + index + 1}` }}
      >
        {!covered && <Card id={id} />}
      </div>
    )),
  ];
  return (
    <VirtualList class="cards" items={rows} heightOf={heightOf} margin={40}>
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
          {shown.flatMap((parts, row) => parts.flatMap((part) => place(part, row)))}
        </div>
      )}
    </VirtualList>
  );
}

function Heading({ part: { section, open, column, cards }, line }: { part: Part; line: number }) {
  return (
    <h2 style={{ gridArea: `${line} / ${column + 1} / auto / span ${cards.length}` }}>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => {
          closedSections.value = toggled(closedSections.value, section.key);
        }}
      >
        <Icon name={open ? "down" : "right"} />
        <span class="clip">{section.title}</span>
        <span class="count">{section.cards.length}</span>
      </button>
    </h2>
  );
}
