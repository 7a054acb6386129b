import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { useHighlight } from "../runs/colors";
import { RunCheckbox } from "../runs/RunCheckbox";
import { idOfName } from "../state/overview";
import { shorten } from "../ui/labels";
import { useSize } from "../ui/useSize";
import { VirtualList } from "../ui/VirtualList";
import { cellText, fullText, fullTitle, type Row } from "./cells";
import { layOut, type Measured, measure, type Placed, widthOf } from "./layout";
import { colorOfRow } from "./marks";
import { gridColumns, plotted, rows, sortBy, sorting } from "./model";

const ROW_HEIGHT = 27;
/** The box's border and scroll bar. */
const BOX_SIDES = 14;

/** The last labels of each column. New points change the rows, but seldom their texts. */
const cutTexts = new Map<string, { chars: number; labels: Map<string, string> }>();

function textsOf({ column, chars, isCut }: Measured, all: readonly Row[]): (row: Row) => string {
  const textOf = (row: Row) => cellText(row.cells[column.index], column);
  if (!isCut) return textOf;
  const texts = [...new Set(all.map(textOf))];
  const known = cutTexts.get(column.key);
  let labels = known?.chars === chars ? known.labels : undefined;
  if (labels?.size !== texts.length || !texts.every((text) => labels?.has(text))) {
    labels = new Map(shorten(texts, chars).map((label, at) => [texts[at] ?? "", label]));
    cutTexts.set(column.key, { chars, labels });
  }
  return (row) => labels?.get(textOf(row)) ?? "";
}

function cellProps({ column, numeric, right }: Placed) {
  const classes = [numeric && "number", column.statistic, right !== undefined && "pinned"];
  return {
    class: classes.filter(Boolean).join(" "),
    style: right === undefined ? undefined : { right: `${right}px` },
  };
}

export function Grid() {
  const frame = useRef<HTMLDivElement>(null);
  const available = Math.max(0, useSize(frame).width - BOX_SIDES);
  const [shown, all] = [gridColumns.value, rows.value];
  const statistic = sorting.value?.column.statistic ?? plotted.value;
  const measured = useMemo(() => shown.map((column) => measure(column, all)), [shown, all]);
  const { columns: placed, grouped } = useMemo(
    () => layOut(measured, available, statistic),
    [measured, available, statistic],
  );
  const [nameOf, ...texts] = useMemo(() => placed.map((one) => textsOf(one, all)), [placed]);
  const pinned = placed.filter(({ right }) => right !== undefined);
  return (
    <div
      class="grid-frame"
      ref={frame}
      style={{ "--left": `${placed[0]?.width}px`, "--right": `${widthOf(pinned)}px` }}
    >
      <VirtualList class="grid-box" items={all} heightOf={() => ROW_HEIGHT} margin={120}>
        {(visible, above, below) => (
          <table style={{ width: `${widthOf(placed)}px` }} aria-rowcount={all.length}>
            <colgroup>
              {placed.map(({ width }) => (
                <col style={{ width: `${width}px` }} />
              ))}
            </colgroup>
            <thead>
              <tr class="metrics">
                {placed.map((one, index) => (
                  <Title
                    key={one.column.key}
                    placed={one}
                    end={grouped ? placed[index + 2] : undefined}
                    grouped={grouped}
                  />
                ))}
              </tr>
              <tr>
                {placed.map((one) => (
                  <Heading key={one.column.key} placed={one} />
                ))}
              </tr>
            </thead>
            <tbody style={{ "--above": `${above}px`, "--below": `${below}px` }}>
              {visible.map((row) => (
                <BodyRow key={row.name} row={row} label={nameOf?.(row)}>
                  {placed.slice(1).map((one, index) => (
                    <td
                      key={one.column.key}
                      {...cellProps(one)}
                      title={fullText(row.cells[one.column.index], one.column)}
                    >
                      {texts[index]?.(row)}
                    </td>
                  ))}
                </BodyRow>
              ))}
            </tbody>
          </table>
        )}
      </VirtualList>
    </div>
  );
}

function BodyRow(props: { row: Row; label: string | undefined; children: ComponentChildren }) {
  const { row } = props;
  return (
    <tr {...useHighlight(row.name)}>
      <th scope="row" title={[...new Set([row.name, idOfName(row.name)])].join("\n")}>
        <div class="control">
          <RunCheckbox label={row.name} names={[row.name]} />
          <i class="swatch" style={{ background: colorOfRow(row) }} />
          <div class="run-name clip">
            <bdi>{props.label}</bdi>
          </div>
        </div>
      </th>
      {props.children}
    </tr>
  );
}

/** Above a heading: a result's tag, or the start of a setting's name. `end` is a group's last column. */
function Title({ placed, end, grouped }: { placed: Placed; end?: Placed; grouped: boolean }) {
  const { title, shortTitle, statistic } = placed.column;
  if (!statistic) {
    return (
      <td {...cellProps(placed)} title={title}>
        {title.slice(0, title.length - shortTitle.length)}
      </td>
    );
  }
  if (grouped && statistic !== "last") return null;
  const props = cellProps({ ...placed, numeric: !grouped, right: (end ?? placed).right });
  return (
    <td {...props} class={`${props.class} tag`} colSpan={grouped ? 3 : 1} title={title}>
      <bdi>{title}</bdi>
    </td>
  );
}

function Heading({ placed }: { placed: Placed }) {
  const { column } = placed;
  const own = sorting.value?.column.key === column.key ? sorting.value : undefined;
  const order = own && (own.descending ? "descending" : "ascending");
  return (
    <th scope="col" {...cellProps(placed)} aria-sort={order}>
      <button
        type="button"
        class="clip"
        title={fullTitle(column)}
        aria-label={`Sort by ${fullTitle(column)}`}
        onClick={() => {
          sortBy.value = order === "ascending" ? `-${column.key}` : order ? "" : column.key;
        }}
      >
        {column.statistic ?? column.shortTitle}
      </button>
    </th>
  );
}
