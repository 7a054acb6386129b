import type { AxisAdvice } from "../api/generated";
import { isPair } from "../cards/ids";
import { formatStep } from "../ui/format";
import { Icon } from "../ui/Icon";
import { count, groupedBy } from "../ui/names";
import { AliasNote } from "./AliasNote";
import { aliasesOf, savedAliasesOf, suggestedAliases } from "./aliases";
import { isCurve, type Line, total } from "./data/lines";
import type { Flag } from "./flags";
import type { Scene } from "./plot/scene";
import { changeOptions, optionsOf, setOwnXAxis, tagsOf, xAxis, xAxisName } from "./settings";

const MAX_FLAGS = 2;
const AXIS_WORDS = { step: "step", index: "point index" };

interface Props {
  id: string;
  lines: readonly Line[];
  scene: Scene;
  flags: readonly Flag[];
  offersAliases?: boolean;
}

/** The first advice about the x axis. It says how many lines it is about, unless it is about all. */
function adviceFor(lines: readonly Line[]): AxisAdvice | undefined {
  const all = lines.filter(isCurve).map(({ trace }) => trace.advice);
  const first = all.find(Boolean);
  const alike = all.filter((advice) => advice?.problem === first?.problem).length;
  if (!first || alike === all.length) return first;
  const share = `${alike.toLocaleString("en")} of ${count(all.length, "line")}`;
  return { ...first, problem: `${first.problem} (${share})` };
}

/** Says which x axes stand for the step, and for how many lines unless it is for all. */
function declaredAxes(lines: readonly Line[]): string[] {
  const curves = lines.filter(isCurve);
  return [...groupedBy(curves, ({ trace }) => trace.declaredAxis)].flatMap(([axis, some]) => {
    if (axis === undefined) return [];
    const name = axis === "relative" ? "the time since the start" : xAxisName(axis);
    const share = ` for ${some.length.toLocaleString("en")} of ${count(curves.length, "line")}`;
    return [`x is ${name}${some.length < curves.length ? share : ""}`];
  });
}

/** Says which runs dwarf the rest, and switches between the two scales. */
function ScaleNote({ id, few }: { id: string; few: readonly string[] }) {
  const { showsAll } = optionsOf(id);
  const who = few.length > 1 ? `${count(few.length, "line")} are` : `${few[0]} is`;
  return (
    <span title={few.join("\n")}>
      {!showsAll && <span class="warning">△ {who} off the scale. </span>}
      <button type="button" class="link" onClick={() => changeOptions(id, { showsAll: !showsAll })}>
        {showsAll ? "Fit most runs" : "Fit all runs"}
      </button>
    </span>
  );
}

/** A chart's footer: what its marks mean, and what it could not draw. */
export function ChartFooter({ id, lines, scene, flags, offersAliases }: Props) {
  const counted = (name: Parameters<typeof total>[1], say: (n: string) => string) => {
    const n = total(lines, name);
    return n > 0 && say(n.toLocaleString("en"));
  };
  const { dwarfing } = scene;
  const unplaced = scene.x.log ? "at x ≤ 0" : `with no ${xAxisName(scene.xAxis)}`;
  const warnings = [
    counted("nan", (n) => `× ${n} NaN`),
    counted("infinite", (n) => `▲ ${n} infinite`),
    counted("nonPositive", (n) => `▽ ${n} zero or negative`),
    scene.clipped && dwarfing.length === 0 && "△ values clipped",
  ].filter(Boolean);
  const restarts = lines.reduce((sum, { trace }) => sum + trace.restarts.length, 0);
  const remarks = [
    ...declaredAxes(lines),
    isPair(id) &&
      lines.some(({ trace }) => trace.smooth !== trace.raw) &&
      `${tagsOf(id)[1]} is not smoothed`,
    counted("unplaced", (n) => `${n} ${unplaced} not shown`),
    flags.length > MAX_FLAGS && `${flags.length} findings in all`,
    restarts > 0 && `┊ ${count(restarts, "restart")}`,
  ].filter(Boolean);
  const superseded = total(lines, "superseded");
  const { countSuperseded, ownXAxis } = optionsOf(id);
  const advice = adviceFor(lines);
  const notes = warnings.length + remarks.length + flags.length + superseded + dwarfing.length;
  const suggested = offersAliases ? suggestedAliases(id) : undefined;
  const hasAliases =
    suggested && [suggested.tags, aliasesOf(id), savedAliasesOf(id)].flat().length > 0;
  if (notes === 0 && !advice && !ownXAxis && !hasAliases) return null;
  return (
    <footer>
      {suggested && <AliasNote id={id} suggested={suggested} />}
      {dwarfing.length > 0 && <ScaleNote id={id} few={dwarfing} />}
      {advice && (
        <span>
          <span class="warning">{advice.problem}.</span>{" "}
          <button type="button" class="link" onClick={() => setOwnXAxis(id, advice.axis)}>
            Plot by {AXIS_WORDS[advice.axis]}
          </button>
        </span>
      )}
      {ownXAxis && (
        <span>
          x is the {AXIS_WORDS[ownXAxis]} on this chart.{" "}
          <button type="button" class="link" onClick={() => setOwnXAxis(id, null)}>
            Back to {xAxisName(xAxis.value)}
          </button>
        </span>
      )}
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
