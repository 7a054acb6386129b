import { useLayoutEffect } from "preact/hooks";
import type { Diff } from "../api/generated";
import { jumpTo } from "../graph/actions";
import { GraphFrame } from "../graph/GraphView";
import { Legend } from "../graph/Panel";
import { compared, selected, startLoading } from "../graph/state";
import { Heading, useShowMore } from "./parts";

const INITIAL_COUNT = 8;

/**
 * Changes to the model come before changes to its training and saving ops, which mostly follow from
 * them.
 */
export function GraphChanges({ diff }: { diff: Diff }) {
  const { changes = [], problem } = diff.graph ?? {};
  const logged = diff.logged.graph;
  const own = changes.filter((change) => !change.housekeeping);
  const ordered = [...own, ...changes.filter((change) => change.housekeeping)];
  const { shown, more } = useShowMore(
    ordered,
    Math.min(own.length || INITIAL_COUNT, INITIAL_COUNT),
  );
  return (
    <section aria-label="Graph changes">
      {problem && logged ? (
        <p class="muted">The graphs cannot be compared: {problem}.</p>
      ) : (
        <Heading title="Graph" differing={changes.length} logged={logged} />
      )}
      {!logged && changes.length > 0 && (
        <p class="muted">These layers come from the names of tags.</p>
      )}
      <ul>
        {shown.map(({ change, name, type, node, differences }, index) => (
          <li key={index} aria-current={node === selected.value}>
            <i class={`fate ${change}`}>{change}</i>
            <div>
              <button type="button" class="link" onClick={() => jumpTo(node)}>
                {name}
              </button>{" "}
              {!name.endsWith(`/${type}`) && <span class="muted">{type}</span>}
              {differences.map(({ what, a, b }) => (
                <div key={what} class="muted">
                  {what}: {a ?? "none"} → {b ?? "none"}
                </div>
              ))}
            </div>
          </li>
        ))}
      </ul>
      {more}
    </section>
  );
}

/**
 * The two graphs merged, and coloured by what was added, removed or changed. `version` changes when
 * either graph does.
 */
export function MergedGraph({ a, b, version }: { a: string; b: string; version: string }) {
  useLayoutEffect(() => {
    compared.value = { run: b, against: a };
    const stop = startLoading();
    return () => {
      stop();
      compared.value = null;
    };
  }, [a, b, version]);
  return (
    <div class="both-graphs">
      <GraphFrame />
      <Legend />
    </div>
  );
}
