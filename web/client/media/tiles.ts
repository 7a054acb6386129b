import type { Size } from "../ui/useSize";

/** The grid in which `count` tiles shaped like `shape` come out largest, with the size of a cell. */
export function tile(count: number, room: Size, shape: Size, gap: number) {
  let best = { columns: 1, scale: -Infinity, cell: room };
  for (let columns = 1; columns <= count; columns++) {
    const rows = Math.ceil(count / columns);
    const width = Math.floor((room.width + gap) / columns - gap);
    const height = Math.floor((room.height + gap) / rows - gap);
    const scale = Math.min(width / shape.width, height / shape.height);
    if (scale > best.scale) best = { columns, scale, cell: { width, height } };
  }
  return best;
}

/** How many tiles of at least this size fit. */
export function capacity(room: Size, least: Size): number {
  const fitting = (side: keyof Size) => Math.max(1, Math.floor(room[side] / least[side]));
  return fitting("width") * fitting("height");
}
