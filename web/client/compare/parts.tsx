import { useState } from "preact/hooks";
import type { Row } from "../table/cells";
import { colorOfRow } from "../table/marks";
import { count } from "../ui/names";

const PAGE_SIZE = 50;

export function Heading({ title, differing }: { title: string; differing: number }) {
  return (
    <h2>
      {title}{" "}
      <span class="muted">{differing > 0 ? count(differing, "difference") : "no difference"}</span>
    </h2>
  );
}

export function RunLabel({ row }: { row: Row }) {
  return (
    <>
      <i class="swatch" style={{ background: colorOfRow(row) }} />
      {row.name}
    </>
  );
}

/** The first items of a list, and a button that shows more. */
export function useShowMore<T>(items: readonly T[], first = PAGE_SIZE) {
  const [extra, setExtra] = useState(0);
  const shown = items.slice(0, first + extra);
  const more = shown.length < items.length && (
    <button type="button" class="link" onClick={() => setExtra(extra + PAGE_SIZE)}>
      {(items.length - shown.length).toLocaleString("en")} more
    </button>
  );
  return { shown, more };
}
