import { formatStep } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { isCurve, type Line, total } from "./data/lines";
import type { Flag } from "./flags";
import type { Scene } from "./plot/scene";
import { changeOptions, optionsOf, xAxis, xAxisName } from "./settings";

const MAX_FLAGS = 2;

interface Props {
  id: string;
  lines: readonly Line[];
  scene: Scene;
  flags: readonly Flag[];
}

/** A chart's footer: what its dashes and marks mean, and what it could not draw. */
export function ChartFooter({ id, lines, scene, flags }: Props) {
  const variants = new Map(lines.filter(isCurve).map((line) => [line.variant, line.dash]));
  variants.delete("");
  const counted = (name: Parameters<typeof total>[1], say: (n: string) => string) => {
    const n = total(lines, name);
    return n > 0 && say(n.toLocaleString("en"));
  };
  const unplaced = scene.x.log ? "at x ≤ 0" : `with no ${xAxisName(xAxis.value)}`;
  const warnings = [
    counted("nan", (n) => `× ${n} NaN`),
    counted("infinite", (n) => `▲ ${n} infinite`),
    counted("nonPositive", (n) => `▽ ${n} zero or negative`),
    scene.clipped && "△ values clipped",
  ].filter(Boolean);
  const restarts = lines.reduce((sum, { trace }) => sum + trace.restarts.length, 0);
  const remarks = [
    counted("unplaced", (n) => `${n} ${unplaced} not shown`),
    flags.length > MAX_FLAGS && `${flags.length} findings in all`,
    restarts > 0 && `┊ ${count(restarts, "restart")}`,
  ].filter(Boolean);
  const superseded = total(lines, "superseded");
  const { countSuperseded } = optionsOf(id);
  if (variants.size + warnings.length + remarks.length + flags.length + superseded === 0)
    return null;
  return (
    <footer>
      {[...variants].map(([variant, dash]) => (
        <span class="variant" key={variant}>
          <svg width="22" height="4" aria-hidden="true">
            <path d="M0 2h22" stroke-dasharray={dash.join(" ")} />
          </svg>
          <span class="clip">{variant}</span>
        </span>
      ))}
      {flags.slice(0, MAX_FLAGS).map(({ severity, label, detail, step, onClick }) => (
        <button
          type="button"
          class={`flag ${severity}`}
          title={detail}
          disabled={!onClick}
          onClick={onClick}
        >
          <Icon name="flag" />
          {label} at {formatStep(String(step))}
        </button>
      ))}
      {warnings.map((text) => (
        <span class="warning">{text}</span>
      ))}
      {remarks.map((text) => (
        <span>{text}</span>
      ))}
      {superseded > 0 && (
        <button
          type="button"
          class="link"
          aria-pressed={countSuperseded}
          title="A restart superseded these points. Click to include or exclude them."
          onClick={() => changeOptions(id, { countSuperseded: !countSuperseded })}
        >
          {superseded.toLocaleString("en")} superseded{countSuperseded && ", counted"}
        </button>
      )}
    </footer>
  );
}
