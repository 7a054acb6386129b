import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { useSize } from "./useSize";

interface Props<T> {
  class: string;
  items: readonly T[];
  heightOf(item: T): number;
  /** How far beyond the viewport rows are rendered, in pixels. */
  margin: number;
  /** Receives the rows to render, and the total heights of the omitted rows above and below. */
  children(rows: readonly T[], above: number, below: number): ComponentChildren;
}

/** A scrolling box that renders only the rows in and near its viewport. */
export function VirtualList<T>({ items, heightOf, margin, children, ...props }: Props<T>) {
  const box = useRef<HTMLDivElement>(null);
  const { height } = useSize(box);
  const [scrolled, setScrolled] = useState(0);
  const [hasKeyboard, setHasKeyboard] = useState(false);
  const total = items.reduce((sum, item) => sum + heightOf(item), 0);
  const top = Math.min(scrolled, Math.max(0, total - height));
  // Tab can reach only a row that is rendered, so the keyboard gets a row more on each side.
  const tallest = hasKeyboard ? items.reduce((max, item) => Math.max(max, heightOf(item)), 0) : 0;
  const reach = Math.max(margin, tallest);
  const rows: T[] = [];
  let [y, above, below] = [0, 0, 0];
  for (const item of items) {
    const size = heightOf(item);
    if (y + size < top - reach) above += size;
    else if (y > top + height + reach) below += size;
    else rows.push(item);
    y += size;
  }
  return (
    <div
      class={`virtual ${props.class}`}
      ref={box}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
      onFocusIn={({ target, currentTarget }) => {
        setHasKeyboard((target as Element).matches(":focus-visible"));
        setScrolled(currentTarget.scrollTop);
      }}
    >
      {children(rows, above, below)}
    </div>
  );
}
