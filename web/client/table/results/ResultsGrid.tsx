import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { LegendName, PrintedCell, PrintedColumn, PrintedTable } from "../../api/generated";
import { useHighlight } from "../../runs/colors";
import { nameOfId } from "../../state/overview";
import { columnsOf, shorten } from "../../ui/labels";
import { useSize } from "../../ui/useSize";
import { VirtualList } from "../../ui/VirtualList";
import { colorOfRow } from "../marks";
import { sortBy } from "../model";

const ROW_HEIGHT = 30;
const [MIN_TEXT_CHARS, MAX_TEXT_CHARS] = [16, 40];
/** A text may take one character for this many pixels of the table's width. */
const PIXELS_PER_CHAR = 34;

interface Measured extends PrintedColumn {
  /** Each cell's text, cut to fit. */
  labels: readonly string[];
  /** In characters. It comes from all rows, so that scrolling does not change it. */
  width: number;
}

function measured(column: PrintedColumn, chars: number): Measured {
  const texts = column.cells.map(({ text }) => text);
  const labels = column.is_result ? texts : shorten(texts, chars);
  return {
    ...column,
    labels,
    width: labels.reduce((max, own) => Math.max(max, columnsOf(own)), 0),
  };
}

interface Props {
  table: PrintedTable;
  ids: readonly string[];
  rows: readonly LegendName[];
}

export function ResultsGrid({ table, ids, rows }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const available = useSize(frame).width;
  const room = Math.floor(available / PIXELS_PER_CHAR);
  const chars = Math.min(Math.max(room, MIN_TEXT_CHARS), MAX_TEXT_CHARS);
  const all = useMemo(() => table.columns.map((own) => measured(own, chars)), [table, chars]);
  const [isTooWide, setTooWide] = useState(false);
  useLayoutEffect(() => {
    const box = frame.current?.firstElementChild;
    if (box) setTooWide(box.scrollWidth > box.clientWidth);
  }, [all, available]);
  // If not all columns fit, the settings are the ones to scroll to.
  const isSetting = ({ key }: Measured) => +key.startsWith("h:");
  const columns = isTooWide ? all.toSorted((a, b) => isSetting(a) - isSetting(b)) : all;
  return (
    <div class="results-frame" ref={frame}>
      <VirtualList
        class="results-box"
        items={[...ids.entries()]}
        heightOf={() => ROW_HEIGHT}
        margin={120}
      >
        {(visible, above, below) => (
          <table aria-rowcount={ids.length + 1}>
            <thead>
              <tr>
                {columns.map((column) => (
                  <Heading key={column.key} column={column} />
                ))}
              </tr>
            </thead>
            <tbody style={{ "--above": `${above}px`, "--below": `${below}px` }}>
              {visible.map(([index, id]) => (
                <Row
                  key={id}
                  id={id}
                  source={rows[index]?.name ?? ""}
                  index={index}
                  columns={columns}
                />
              ))}
            </tbody>
          </table>
        )}
      </VirtualList>
    </div>
  );
}

/** The first click puts the best first, the second reverses the order, and the third ends it. */
function Heading({ column: { key, title, symbols, better, width } }: { column: Measured }) {
  const orders = better === "higher" ? [`-${key}`, key] : [key, `-${key}`];
  const order =
    sortBy.value === key ? "ascending" : sortBy.value === `-${key}` ? "descending" : undefined;
  return (
    <th scope="col" aria-sort={order} style={{ minWidth: `${width + 3}ch` }}>
      <button
        type="button"
        title={better ? `${title}: ${better} is better` : title}
        aria-label={`Sort by ${title}`}
        onClick={() => (sortBy.value = orders[orders.indexOf(sortBy.value) + 1] ?? "")}
      >
        <bdi>{title}</bdi>
        <Symbols symbols={symbols} />
        {better && (better === "lower" ? " ↓" : " ↑")}
      </button>
    </th>
  );
}

function Row({
  id,
  source,
  index,
  columns: [names, ...others],
}: {
  id: string;
  /** The run or group, whatever the user calls its row. */
  source: string;
  index: number;
  columns: Measured[];
}) {
  const { text: name = "", symbols = "" } = names?.cells[index] ?? {};
  return (
    <tr {...useHighlight(source)}>
      <th scope="row" title={name}>
        <i class="swatch" style={{ background: colorOfRow({ name: nameOfId(id), cells: [] }) }} />
        <bdi>{names?.labels[index]}</bdi>
        <Symbols symbols={symbols} />
      </th>
      {others.map(({ key, is_result, cells, labels, width }) => {
        const cell = cells[index];
        return is_result && cell ? (
          <Result key={key} cell={cell} width={width} />
        ) : (
          <td key={key} title={cell?.text}>
            {labels[index]}
          </td>
        );
      })}
    </tr>
  );
}

function Result({
  cell: { text, deviation, n, is_best, symbols },
  width,
}: {
  cell: PrintedCell;
  width: number;
}) {
  return (
    <td class={is_best ? "best" : undefined}>
      <span class="mean" style={{ minWidth: `${width}ch` }}>
        {text}
      </span>
      {deviation && <span class="deviation"> ± {deviation}</span>}
      {n && <span class="muted"> (n={n})</span>}
      <Symbols symbols={symbols} />
    </td>
  );
}

function Symbols({ symbols }: { symbols: string }) {
  return symbols ? (
    <span class="symbols" title="See the notes below">
      {symbols}
    </span>
  ) : null;
}
