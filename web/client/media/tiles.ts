import type { Size } from "../ui/useSize";

/** The number of columns and the cell size that make `count` tiles of this shape largest. */
export function tile(count: number, available: Size, shape: Size, gap: number) {
  let best = { columns: 1, scale: -Infinity, cell: available };
  for (let columns = 1; columns <= count; columns++) {
    const rows = Math.ceil(count / columns);
    const width = Math.floor((available.width + gap) / columns - gap);
    const height = Math.floor((available.height + gap) / rows - gap);
    const scale = Math.min(width / shape.width, height / shape.height);
    if (scale > best.scale) best = { columns, scale, cell: { width, height } };
  }
  return best;
}

/** How many tiles of at least this size fit. */
export function capacity(available: Size, minSize: Size): number {
  const fitting = (side: keyof Size) => Math.max(1, Math.floor(available[side] / minSize[side]));
  return fitting("width") * fitting("height");
}
