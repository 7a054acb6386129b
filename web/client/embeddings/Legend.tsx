import { withCommas } from "../ui/names";
import { type Coloring, css, RAMP } from "./labels";

interface Props {
  name: string;
  coloring: Coloring;
  /** Whether it shares the panel with a list of points. */
  isCompact: boolean;
  onSelect(points: number[]): void;
}

/** A click on a class selects its points. */
export function Legend({
  name,
  coloring: { ends, classes, classCount, palette, indexes },
  isCompact,
  onSelect,
}: Props) {
  return (
    <section aria-label="Colours" class={isCompact ? "compact-legend" : undefined}>
      <h3>{name}</h3>
      {ends && (
        <div class="control muted">
          {ends[0]}
          <i
            class="embedding-ramp"
            style={{ background: `linear-gradient(90deg, ${RAMP.map(css)})` }}
          />
          {ends[1]}
        </div>
      )}
      <ul class="point-list">
        {classes.map(({ text, index, count }) => (
          <li key={text}>
            <button
              type="button"
              title={text}
              onClick={() => onSelect([...indexes.keys()].filter((at) => indexes[at] === index))}
            >
              <i class="swatch" style={{ background: css(palette[index] ?? 0) }} />
              <bdi class="clip">{text || "(empty)"}</bdi>
              <small>{withCommas(count)}</small>
            </button>
          </li>
        ))}
      </ul>
      {classCount > classes.length && (
        <p class="muted">and {withCommas(classCount - classes.length)} more</p>
      )}
    </section>
  );
}
