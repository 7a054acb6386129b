import "./overlay.css";
import { useState } from "preact/hooks";
import { cardId } from "../../cards/ids";
import { Card } from "../../cards/registry";
import { formatStep, formatValue } from "../../ui/format";
import { jumpTo } from "../actions";
import { chosenStep, colouringFamily, family, familyScale, stepIndex } from "./family";
import { attachments, nonFinite } from "./tags";

const PAGE_SIZE = 6;

/** The step slider and colour scale of the family that colours the graph. */
export function FamilyBar() {
  if (colouringFamily.value === undefined || !family.value) return null;
  const { steps } = family.value;
  const { min, max, log } = familyScale.value;
  const label = `step ${formatStep(steps[stepIndex.value] ?? "")}`;
  return (
    <div class="toolbar family-bar">
      <label class="steps">
        <input
          type="range"
          aria-label="Step of the colours"
          aria-valuetext={label}
          max={steps.length - 1}
          value={stepIndex.value}
          onInput={({ currentTarget: { valueAsNumber: index } }) => {
            chosenStep.value = index === steps.length - 1 ? "" : (steps[index] ?? "");
          }}
        />
        <output>{label}</output>
      </label>
      <span class="control muted">
        {formatValue(min, 2)}
        <i class="ramp" />
        {formatValue(max, 2)}
        {log && ", logarithmic"}
      </span>
    </div>
  );
}

export function NonFiniteNote() {
  if (!nonFinite.value) return null;
  const { op, node, step } = nonFinite.value;
  return (
    <div class="banner">
      <button type="button" class="link" onClick={() => jumpTo(node)}>
        {op}
      </button>{" "}
      is where NaN or an infinity first appeared, at step {formatStep(step)}.
    </div>
  );
}

/** The curves and histograms of a node, followed by those of its descendants. */
export function NodeCards({ id }: { id: string }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const all = [
    ...attachments.value.filter(({ node }) => node === id),
    ...attachments.value.filter(({ ancestors }) => ancestors.includes(id)),
  ].map(({ kind, tag }) => cardId(kind, tag));
  if (all.length === 0) return null;
  return (
    <section class="node-cards" aria-label="Curves and histograms" aria-live="off">
      {all.slice(0, limit).map((card) => (
        <div class="card-slot" key={card}>
          <Card id={card} />
        </div>
      ))}
      {all.length > limit && (
        <button type="button" class="link" onClick={() => setLimit(limit + PAGE_SIZE)}>
          Show more of its {all.length.toLocaleString("en")} tags
        </button>
      )}
    </section>
  );
}
