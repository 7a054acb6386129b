import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { useSize } from "./useSize";

interface Props<T> {
  class: string;
  items: readonly T[];
  heightOf(item: T): number;
  /** How far beyond the window rows are kept, in pixels. */
  margin: number;
  /** Gets the rows near the window, and the heights of those left out above and below them. */
  children(rows: readonly T[], above: number, below: number): ComponentChildren;
}

/** A scrolling box that renders only the rows in and near its window. */
export function VirtualList<T>({ items, heightOf, margin, children, ...props }: Props<T>) {
  const box = useRef<HTMLDivElement>(null);
  const { height } = useSize(box);
  const [scrolled, setScrolled] = useState(0);
  const total = items.reduce((sum, item) => sum + heightOf(item), 0);
  const top = Math.min(scrolled, Math.max(0, total - height));
  const rows: T[] = [];
  let [y, above, below] = [0, 0, 0];
  for (const item of items) {
    const size = heightOf(item);
    if (y + size < top - margin) above += size;
    else if (y > top + height + margin) below += size;
    else rows.push(item);
    y += size;
  }
  return (
    <div
      class={`virtual ${props.class}`}
      ref={box}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
    >
      {children(rows, above, below)}
    </div>
  );
}
