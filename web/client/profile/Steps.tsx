/** A bar for each step, divided into its phases. */
import type { ProfiledStep, ProfileSummary, SpanKind } from "../api/generated";
import { formatMicroseconds, formatShare } from "./units";

export const COLORS: Record<SpanKind, string> = {
  data: "#f2a12e",
  forward: "#5b9bf3",
  backward: "#a585f0",
  optimizer: "#3cbf8e",
  module: "#9cc4fb",
  kernel: "#ee7fae",
  python: "#d9c8a6",
  other: "#b4bbc6",
};

/** In the order of `ProfiledStep.phases`. */
const PHASES = [
  ["data", "Waiting for data"],
  ["forward", "Forward"],
  ["backward", "Backward"],
  ["optimizer", "Optimizer"],
  ["other", "Other"],
] as const;

interface Props {
  summary: ProfileSummary;
  chosen: ProfiledStep | undefined;
  onChoose(step: ProfiledStep | undefined): void;
}

export function Steps({ summary: { steps, stepCount, hasDevice }, chosen, onChoose }: Props) {
  const counted = chosen ? [chosen] : steps;
  const mean = (time: (step: ProfiledStep) => number) =>
    counted.reduce((sum, step) => sum + time(step), 0) / counted.length;
  const [duration, longest] = [
    mean((step) => step.duration),
    Math.max(...steps.map((step) => step.duration)),
  ];
  const describe = (time: number) =>
    `${formatMicroseconds(time)} (${formatShare(time / (duration || 1))})`;
  const title =
    counted.length > 1
      ? `The mean of ${steps.length < stepCount ? `${steps.length} of ` : ""}${stepCount} steps`
      : nameOf(counted[0]);
  return (
    <section aria-label="Steps">
      <h2>
        {title} <span class="muted">{formatMicroseconds(duration)}</span>
      </h2>
      <ul class="phases">
        {PHASES.map(([kind, name], at) => (
          <li key={kind}>
            <i class="swatch" style={{ background: COLORS[kind] }} />
            {name} <span class="muted">{describe(mean((step) => step.phases[at] ?? 0))}</span>
          </li>
        ))}
        {hasDevice && (
          <li>
            <i class="swatch" style={{ background: COLORS.kernel }} />
            Device busy <span class="muted">{describe(mean((step) => step.device))}</span>
          </li>
        )}
      </ul>
      <div class="step-bars">
        {steps.map((step) => (
          <button
            key={step.start}
            type="button"
            aria-pressed={step === chosen}
            disabled={step.number === null}
            onClick={() => onChoose(step === chosen ? undefined : step)}
          >
            <span>{nameOf(step)}</span>
            <div>
              {PHASES.map(([kind, name], at) => (
                <i
                  key={kind}
                  title={`${name}: ${formatMicroseconds(step.phases[at] ?? 0)}`}
                  style={{
                    background: COLORS[kind],
                    width: `${(100 * (step.phases[at] ?? 0)) / longest}%`,
                  }}
                />
              ))}
            </div>
            <span>{formatMicroseconds(step.duration)}</span>
          </button>
        ))}
      </div>
    </section>
  );
}

function nameOf(step: ProfiledStep | undefined): string {
  return step?.number == null ? "Whole trace" : `Step ${step.number}`;
}
