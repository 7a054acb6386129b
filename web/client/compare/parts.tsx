import { useState } from "preact/hooks";
import type { Row } from "../table/cells";
import { colorOfRow } from "../table/marks";
import { count } from "../ui/names";

const PAGE_SIZE = 50;

interface HeadingProps {
  title: string;
  differing: number;
  /** Whether either run logged what the section compares. */
  logged: boolean;
}

export function Heading({ title, differing, logged }: HeadingProps) {
  const differences = differing > 0 ? count(differing, "difference") : "no difference";
  return (
    <h2>
      {title} <span class="muted">{logged ? differences : "logged by neither run"}</span>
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
