import "./findings.css";
import { computed } from "@preact/signals";
import type { Finding } from "../api/generated";
import { CurveCard } from "../curves/CurveCard";
import { chartId } from "../curves/settings";
import { showGraphOf } from "../graph/overlay/links";
import { colorOf } from "../runs/colors";
import { selectedRuns } from "../runs/selection";
import { NoRunSelected } from "../runs/Unselected";
import {
  allFindings,
  chosenFinding,
  findingsResult,
  isAlarming,
  keyOf,
  kindName,
} from "../state/findings";
import { hasTag, nameOfId, runsByName } from "../state/overview";
import { ErrorNotice } from "../ui/errors";
import { formatValue } from "../ui/format";
import { count } from "../ui/names";
import { ExpectedButton } from "./ExpectedButton";
import { Judged, unjudgedCount } from "./Judged";

/** The text tag under which the engine names the first op that was not finite. */
const NON_FINITE_OP_TAG = "first_non_finite";

/** The findings about the selected runs, and the findings that belong to no run. */
const findings = computed(() => {
  const all = allFindings.value;
  const selected = new Set(all.length > 0 ? selectedRuns.value.map((run) => run.name) : []);
  return all.filter(({ run }) => run === null || selected.has(nameOfId(run)));
});

/** The badge on the Findings tab. */
export function FindingCount() {
  const flagged = findings.value.filter(isAlarming);
  if (!flagged[0]) return null;
  return (
    <>
      {" "}
      <span class={`severity ${flagged[0].severity}`}>{flagged.length}</span>
    </>
  );
}

export function FindingsView() {
  const { data, error } = findingsResult.value;
  if (error) return <ErrorNotice error={error} />;
  if (!data) return <p class="notice">Checking…</p>;
  const listed = findings.value;
  const chosen = listed.find((finding) => keyOf(finding) === chosenFinding.value) ?? listed[0];
  const others = data.counts.error + data.counts.warning + data.counts.note - listed.length;
  const rest =
    others > 0 && `Not listed: ${count(others, "finding")}, in other runs. board check prints all.`;
  if (!chosen && selectedRuns.value.length === 0) return <NoRunSelected />;
  if (!chosen) {
    return (
      <div class="no-findings">
        <p class="notice">
          {allClear()} {rest}
        </p>
        <Judged />
      </div>
    );
  }
  return (
    <div class="findings">
      <ul aria-label="Findings">
        {listed.map((finding, index) => (
          <Entry key={index} finding={finding} chosen={finding === chosen} />
        ))}
        {rest && <li class="notice">{rest}</li>}
      </ul>
      <div>
        <Evidence finding={chosen} />
        <Judged />
      </div>
    </div>
  );
}

/** It claims nothing of the runs that were not judged. */
function allClear(): string {
  const [all, unjudged] = [selectedRuns.value.length, unjudgedCount.value];
  if (unjudged === all) return "No selected run could be judged. None has NaN or damaged files.";
  const which = unjudged > 0 ? `the ${count(all - unjudged, "run")} that could be judged` : null;
  return `Nothing looks wrong in ${which ?? "the selected runs"}. The checks look for NaN, divergence, \
lack of progress, overfitting, spikes, faulty layers, unfinished runs and damaged files.`;
}

function Entry({ finding, chosen }: { finding: Finding; chosen: boolean }) {
  const run = runsByName.value.get(nameOfId(finding.run ?? ""));
  const severity = finding.expected ? "expected" : finding.severity;
  return (
    <li>
      <button
        type="button"
        aria-current={chosen}
        onClick={() => {
          chosenFinding.value = keyOf(finding);
        }}
      >
        <span class="control">
          <i class={`severity ${severity}`}>{severity}</i>
          <b>{kindName(finding)}</b>
          {run && (
            <span class="clip">
              <i class="swatch" style={{ background: colorOf(run) }} />
              {run.name}
            </span>
          )}
        </span>
        {finding.summary}
      </button>
    </li>
  );
}

/** The curve that a finding is about, and the numbers that support the finding. */
function Evidence({ finding }: { finding: Finding }) {
  const { tag, evidence } = finding;
  const run = runsByName.value.get(nameOfId(finding.run ?? ""));
  const advice = finding.message.slice(finding.summary.length).trim();
  const isInGraph = tag === NON_FINITE_OP_TAG || /gradient|layer/.test(finding.kind);
  return (
    <section aria-label="Evidence">
      {run && tag !== null && hasTag(run.tags, tag) ? (
        <div class="card-slot">
          <CurveCard
            key={tag}
            id={chartId([tag])}
            only={[{ name: run.name, color: colorOf(run), runs: [run] }]}
          />
        </div>
      ) : (
        <p>{finding.summary}</p>
      )}
      {advice && <p class="advice">{advice}</p>}
      <dl>
        {Object.entries(evidence).map(([name, value]) => (
          <div key={name}>
            <dt class="muted">{name.replaceAll("_", " ")}</dt>
            <dd>{formatValue(Number(value))}</dd>
          </div>
        ))}
      </dl>
      <div class="actions">
        {run && run.graphs > 0 && isInGraph && (
          <button
            type="button"
            class="button"
            onClick={() => showGraphOf(run.name, tag === NON_FINITE_OP_TAG ? "op" : "gradients")}
          >
            Show on the graph
          </button>
        )}
        {run && finding.severity !== "note" && <ExpectedButton finding={finding} run={run} />}
      </div>
    </section>
  );
}
