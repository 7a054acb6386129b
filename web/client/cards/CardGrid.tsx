import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { VirtualList } from "../ui/VirtualList";
import { isPair } from "./ids";
import { Card, sections } from "./registry";
import { type Part, rowsOf } from "./rows";
import { dropProps, SectionHeading } from "./SectionHeading";
import { cardSize, closedSections, fullCard } from "./settings";

const MIN_WIDTHS = { small: 250, medium: 340, large: 520 };
const [GAP, HEADING, SIDES, LEGEND] = [10, 36, 32, 18];
/** A chart of training and validation has twice the lines, and a second row in its legend. */
const MORE_FOR_PAIR = 72;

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
  const cardHeightOf = (row: Part[]) =>
    height + (row.some(({ open, cards }) => open && cards.some(isPair)) ? MORE_FOR_PAIR : 0);
  const heightOf = (row: Part[]) =>
    (row[0]?.first ? HEADING : 0) + (row.some((part) => part.open) ? cardHeightOf(row) + GAP : 0);

  // The grid follows a section that its menu moved out of sight.
  const moved = useRef<string>(null);
  useLayoutEffect(() => {
    const box = moved.current === null ? null : document.querySelector(".cards");
    if (!box) return;
    const at = rows.findIndex((row) => row.some(({ section }) => section.key === moved.current));
    const top = rows.slice(0, at).reduce((sum, row) => sum + heightOf(row), 0);
    if (top < box.scrollTop || top + HEADING > box.scrollTop + box.clientHeight)
      box.scrollTop = top;
    moved.current = null;
  }, [rows]);

  // The grid is flat, so that a card stays mounted when it moves to another row.
  const place = (part: Part, row: number, height: number) => [
    part.first && (
      <SectionHeading
        key={`heading ${part.section.key}`}
        part={part}
        line={2 * row + 1}
        onMove={() => {
          moved.current = part.section.key;
        }}
      />
    ),
    ...(part.open ? part.cards : []).map((id, index) => (
      <div
        class="card-slot"
        key={`${part.section.key}/${id}`}
        {...dropProps(part.section.key)}
        style={{
          gridArea: `${2 * row + 2} / ${part.column + index + 1}`,
          "--card-height": `${height}px`,
        }}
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
          }}
        >
          {shown.flatMap((parts, row) =>
            parts.flatMap((part) => place(part, row, cardHeightOf(parts))),
          )}
        </div>
      )}
    </VirtualList>
  );
}
