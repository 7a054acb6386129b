import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useHighlight } from "../runs/colors";
import { RunCheckbox } from "../runs/RunCheckbox";
import { VirtualList } from "../ui/VirtualList";
import { type Column, cellText, fullTitle, type Row } from "./cells";
import { colorOfRow } from "./marks";
import { columns, rows, sortBy } from "./model";

const ROW_HEIGHT = 27;
const CHAR_WIDTH = 7.2;

/** Uses the longest text of all rows, so that scrolling does not change the width. */
function widthOf(column: Column, all: readonly Row[]): number {
  const longest = all.reduce(
    (max, row) => Math.max(max, cellText(row.cells[column.index]).length),
    0,
  );
  const heading = column.statistic ? Math.max(7, column.title.length / 3) : column.title.length;
  const isName = column.index === 0;
  return (
    Math.min(Math.max(longest, heading + 2), isName ? 44 : 30) * CHAR_WIDTH + (isName ? 64 : 22)
  );
}

export function Grid() {
  const [shown, all] = [columns.value, rows.value];
  const widths = useMemo(() => shown.map((column) => widthOf(column, all)), [shown, all]);
  const numeric = useMemo(
    () =>
      shown.map(
        ({ index, statistic }) =>
          statistic || all.some((row) => typeof row.cells[index] === "number"),
      ),
    [shown, all],
  );
  const classOf = (index: number) =>
    `${numeric[index] ? "number" : ""} ${shown[index]?.statistic ?? ""}`;
  return (
    <VirtualList class="grid-box" items={all} heightOf={() => ROW_HEIGHT} margin={120}>
      {(visible, above, below) => (
        <table
          style={{ width: `${widths.reduce((sum, width) => sum + width, 0)}px` }}
          aria-rowcount={all.length}
        >
          <colgroup>
            {widths.map((width) => (
              <col style={{ width: `${width}px` }} />
            ))}
          </colgroup>
          <thead>
            <tr class="metrics">
              {shown.map(({ key, title, statistic }) =>
                statistic ? (
                  statistic === "last" && (
                    <td key={key} colSpan={3} class="last" title={title}>
                      {title}
                    </td>
                  )
                ) : (
                  <td key={key} />
                ),
              )}
            </tr>
            <tr>
              {shown.map((column, index) => (
                <Heading key={column.key} column={column} class={classOf(index)} />
              ))}
            </tr>
          </thead>
          <tbody style={{ "--above": `${above}px`, "--below": `${below}px` }}>
            {visible.map((row) => (
              <BodyRow key={row.name} row={row}>
                {shown.slice(1).map(({ key, index }, place) => (
                  <td key={key} class={classOf(place + 1)} title={String(row.cells[index] ?? "")}>
                    {cellText(row.cells[index])}
                  </td>
                ))}
              </BodyRow>
            ))}
          </tbody>
        </table>
      )}
    </VirtualList>
  );
}

function BodyRow({ row, children }: { row: Row; children: ComponentChildren }) {
  return (
    <tr {...useHighlight(row.name)}>
      <th scope="row" title={row.runs.join("\n")}>
        <div class="control">
          <RunCheckbox label={row.name} names={row.runs} />
          <i class="swatch" style={{ background: colorOfRow(row) }} />
          <div class="run-name clip">
            <bdi>{row.name}</bdi>
          </div>
        </div>
      </th>
      {children}
    </tr>
  );
}

function Heading({ column, ...props }: { column: Column; class: string }) {
  const orders = { [column.key]: "ascending", [`-${column.key}`]: "descending" } as const;
  const order = Object.hasOwn(orders, sortBy.value) ? orders[sortBy.value] : undefined;
  return (
    <th scope="col" class={props.class} aria-sort={order}>
      <button
        type="button"
        class="clip"
        title={fullTitle(column)}
        aria-label={`Sort by ${fullTitle(column)}`}
        onClick={() => {
          sortBy.value = order === "ascending" ? `-${column.key}` : order ? "" : column.key;
        }}
      >
        {column.statistic ?? column.title}
      </button>
    </th>
  );
}
