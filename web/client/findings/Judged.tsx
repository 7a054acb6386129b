import { computed } from "@preact/signals";
import { selectedRuns } from "../runs/selection";
import { findingsResult } from "../state/findings";

const MAX_NAMES = 12;

/** The selected runs, grouped by how they were judged. Those that were not come first. */
const groups = computed(() => {
  const selected = new Set(selectedRuns.value.map((run) => run.name));
  return (findingsResult.value.data?.judged ?? [])
    .map((group) => ({ ...group, names: group.names.filter((name) => selected.has(name)) }))
    .filter(({ names }) => names.length > 0)
    .sort((a, b) => Number(a.reason === null) - Number(b.reason === null));
});

export const unjudgedCount = computed(() =>
  groups.value.reduce((sum, { names, reason }) => sum + (reason === null ? 0 : names.length), 0),
);

/** Which tags were taken for what, and which runs could not be judged. */
export function Judged() {
  if (groups.value.length === 0) return null;
  return (
    <section class="judged" aria-label="What was judged">
      <h2>What was judged</h2>
      {groups.value.map(({ names, reason, roles }) => (
        <div key={names[0]}>
          <p>
            {names.slice(0, MAX_NAMES).join(", ")}
            {names.length > MAX_NAMES && ` and ${names.length - MAX_NAMES} more`}
          </p>
          <div>
            {reason !== null && (
              <p>
                <i class="severity warning">not judged</i> {reason}
              </p>
            )}
            {roles.map(([role, tags]) => (
              <p key={role}>
                {tags.join(", ")} <span class="muted">as {role}</span>
              </p>
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}
