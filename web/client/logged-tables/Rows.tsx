import { useMemo } from "preact/hooks";
import type { Grid, GridColumn } from "../api/generated";
import { formatValue } from "../ui/format";
import { compareWords } from "./words";

/** One of two tables that are shown side by side. */
export interface Side {
  label: string;
  /** That of its run, if the two are of different runs. */
  color?: string;
}

interface Props {
  grid: Grid;
  sides: readonly Side[];
  sort: string;
  descending: boolean;
  onSort(column: string): void;
}

/** Every cell is a text node, so nothing in it can run or fetch. */
export function Rows({ grid, sides, sort, descending, onSort }: Props) {
  const hasPairs = grid.columns.some((column) => column.differs);
  const order = descending ? "descending" : "ascending";
  const body = useMemo(
    () =>
      grid.rows.map((row, index) => (
        <tr key={index}>{grid.columns.map((column, at) => cellsOf(column, row[at] ?? []))}</tr>
      )),
    [grid],
  );
  return (
    <table>
      <thead>
        <tr>
          {grid.columns.map(({ name, isNumeric, differs }) => (
            <th
              class={isNumeric && !differs ? "number" : undefined}
              colSpan={differs ? 2 : 1}
              rowSpan={hasPairs && !differs ? 2 : 1}
              aria-sort={name === sort ? order : undefined}
            >
              <button type="button" onClick={() => onSort(name)}>
                {name}
              </button>
            </th>
          ))}
        </tr>
        {hasPairs && (
          <tr class="sides">
            {grid.columns.flatMap(({ differs, isNumeric }) =>
              (differs ? sides : []).map(({ label, color }, side) => (
                <th class={isNumeric ? "number" : undefined} title={label}>
                  {color && <i class="swatch" style={{ background: color }} />}
                  <span class={side === 0 ? "own" : "other"}>{label}</span>
                </th>
              )),
            )}
          </tr>
        )}
      </thead>
      <tbody>{body}</tbody>
    </table>
  );
}

function cellsOf({ isNumeric }: GridColumn, texts: (string | null)[]) {
  const [own, other] = texts;
  const marked = own != null && other != null ? compareWords(own, other) : undefined;
  return texts.map((text, side) => {
    if (text === null) return <td class="absent">none</td>;
    const Mark = side === 0 ? "ins" : "del";
    if (isNumeric) {
      const short = /[.e]/.test(text) ? formatValue(Number(text), 6) : text;
      return (
        <td class="number" title={text}>
          {marked && own !== other ? <Mark>{short}</Mark> : short}
        </td>
      );
    }
    const pieces = marked?.[side]?.map(({ text, differs }) =>
      differs ? <Mark>{text}</Mark> : text,
    );
    return (
      <td class={text.length > 24 ? "long" : undefined}>
        <div dir="auto">{pieces ?? text}</div>
      </td>
    );
  });
}
