/** Points as text: one with all its labels, or many as a list. */
import { useState } from "preact/hooks";
import { withCommas } from "../ui/names";
import { type Column, css } from "./labels";
import type { Scene } from "./paint";
import { cornerOf, type Sprite } from "./useEmbedding";

const PAGE = 100;

function Thumbnail({ sprite, point, side }: { sprite: Sprite; point: number; side: number }) {
  const scale = side / Math.max(sprite.width, sprite.height);
  const pixels = (...lengths: number[]) => lengths.map((length) => `${length * scale}px`).join(" ");
  const [left, top] = cornerOf(sprite, point);
  const style = {
    width: pixels(sprite.width),
    height: pixels(sprite.height),
    background: `url(${sprite.url}) ${pixels(-left, -top)} / ${pixels(sprite.image.width, sprite.image.height)}`,
    imageRendering: scale > 1 ? "pixelated" : "auto",
  };
  return <i class="thumbnail" style={style} />;
}

export function PointFacts({
  point,
  columns,
  sprite,
}: {
  point: number;
  columns: readonly Column[];
  sprite?: Sprite;
}) {
  return (
    <div class="point-facts">
      {sprite && <Thumbnail sprite={sprite} point={point} side={64} />}
      <dl>
        <dt>point</dt>
        <dd>{point}</dd>
        {columns.map(([name, cells]) => [<dt>{name}</dt>, <dd dir="auto">{cells[point]}</dd>])}
      </dl>
    </div>
  );
}

interface ListProps {
  points: readonly number[];
  scene: Scene;
  sprite?: Sprite;
  noteOf?(index: number): string;
  onChoose(point: number): void;
}

export function PointList({
  points,
  scene: { names, coloring },
  sprite,
  noteOf,
  onChoose,
}: ListProps) {
  const [limit, setLimit] = useState(PAGE);
  return (
    <ol class="point-list">
      {points.slice(0, limit).map((point, index) => (
        <li key={point}>
          <button type="button" title={names?.[point]} onClick={() => onChoose(point)}>
            <i
              class="swatch"
              style={{ background: css(coloring.palette[coloring.indexes[point] ?? 0] ?? 0) }}
            />
            {sprite && <Thumbnail sprite={sprite} point={point} side={20} />}
            <bdi class="clip">{names?.[point] || `point ${point}`}</bdi>
            <small>{noteOf?.(index)}</small>
          </button>
        </li>
      ))}
      {points.length > limit && (
        <li>
          <button type="button" class="link" onClick={() => setLimit(limit + 5 * PAGE)}>
            {withCommas(points.length - limit)} more
          </button>
        </li>
      )}
    </ol>
  );
}
