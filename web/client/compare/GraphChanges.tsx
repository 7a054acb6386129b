import { useLayoutEffect } from "preact/hooks";
import type { Diff } from "../api/generated";
import { jumpTo } from "../graph/actions";
import { GraphFrame } from "../graph/GraphView";
import { Legend } from "../graph/Panel";
import { compared, selected, startLoading } from "../graph/state";
import { withCommas } from "../ui/names";
import { Heading, useShowMore } from "./parts";

const INITIAL_COUNT = 12;

/** A line for each module that changed, which selects the module in the drawing. */
export function GraphChanges({ diff }: { diff: Diff }) {
  const { modules = [], problem, note, parameters } = diff.graph ?? {};
  const logged = diff.logged.graph;
  const { shown, more } = useShowMore(modules, INITIAL_COUNT);
  const { a = 0, b = 0 } = parameters ?? {};
  return (
    <section aria-label="Graph changes">
      {problem && logged ? (
        <p class="muted">The graphs cannot be compared: {problem}.</p>
      ) : (
        <Heading title="Graph" differing={modules.length} logged={logged} />
      )}
      {!logged && modules.length > 0 && (
        <p class="muted">These layers come from the names of tags.</p>
      )}
      {note && <p class="muted">{note}</p>}
      <ul>
        {shown.map(({ change, name, summary, node }, index) => (
          <li key={index} aria-current={node === selected.value}>
            <i class={`fate ${change}`}>{change}</i>
            <div>
              <button type="button" class="link" onClick={() => jumpTo(node)}>
                {name}
              </button>
              <div>{withoutWord(summary, change)}</div>
            </div>
          </li>
        ))}
      </ul>
      {more}
      {!note && a !== b && Math.min(a, b) > 0 && (
        <p class="muted">
          In all: {withCommas(a)} → {withCommas(b)} parameters
        </p>
      )}
    </section>
  );
}

/** The badge says "added" or "removed" already: `added (Block), …` becomes `Block, …`. */
function withoutWord(summary: string, word: string): string {
  return summary.replace(new RegExp(`^${word}(?: \\((.*?)\\)|, |$)`), "$1");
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
