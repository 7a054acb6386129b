import { batch } from "@preact/signals";
import type { Importance as Answer, SettingEffect } from "../../api/generated";
import { ErrorNotice } from "../../ui/errors";
import { controlled, Select } from "../../ui/fields";
import { chosenMetrics, mode, scatterX, scatterY } from "../model";
import { chosenTarget, importance, shown, target } from "./state";

const MAX_UNCLEAR = 12;

export function Importance() {
  const { data, error } = importance.value;
  if (target.value === undefined) return null;
  const choice = controlled(target.value, (tag) => (chosenTarget.value = tag));
  return (
    <section class="panel importance" aria-label="Which settings matter">
      <header>
        <h2>Which settings matter</h2>
        <Select label="for" value={choice} choices={shown("value:").map((tag) => [tag, tag])} />
      </header>
      {error ? <ErrorNotice error={error} /> : data && <Ranking answer={data} />}
    </section>
  );
}

function Ranking({ answer: { summary, effects, seed_share, notes } }: { answer: Answer }) {
  const clear = effects.filter((effect) => effect.is_clear);
  const unclear = effects.slice(clear.length).map(({ setting }) => setting);
  const more = unclear.splice(MAX_UNCLEAR).length;
  return (
    <>
      <p class="summary">{summary}</p>
      {clear.length > 0 && (
        <ol>
          {clear.map((effect) => (
            <Effect key={effect.setting} effect={effect} />
          ))}
          {seed_share !== null && (
            <li class="noise">
              <span class="clip">between seeds</span>
              <Share share={seed_share} />
            </li>
          )}
        </ol>
      )}
      {unclear.length > 0 && (
        <p class="muted">
          {clear.length > 0 ? "No clear effect" : "Tried"}: {unclear.join(", ")}
          {more > 0 && ` and ${more} more`}.
        </p>
      )}
      {notes.map((note) => (
        <p class="muted" key={note}>
          {note}
        </p>
      ))}
      {effects.length > 0 && <Method />}
    </>
  );
}

function Effect({ effect: { setting, share, confounded, interacts } }: { effect: SettingEffect }) {
  const plot = () =>
    batch(() => {
      scatterX.value = `h:${setting}`;
      scatterY.value = `last:${target.value}`;
      if (chosenMetrics.value.length === 0) chosenMetrics.value = shown("value:");
      mode.value = "all";
    });
  return (
    <li>
      <button
        type="button"
        class="clip"
        title={`Plot the result against ${setting}`}
        onClick={plot}
      >
        <bdi>{setting}</bdi>
      </button>
      <Share share={share} />
      {confounded.length > 0 && (
        <small>Cannot be told apart from {confounded.join(", ")} in these runs.</small>
      )}
      {interacts.length > 0 && <small>Its effect depends on {interacts.join(", ")}.</small>}
    </li>
  );
}

function Share({ share }: { share: number }) {
  const percent = `${Math.round(100 * Math.min(share, 1))}%`;
  return (
    <>
      <i class="share" style={{ "--share": percent }} />
      <span class="percent">{percent}</span>
    </>
  );
}

function Method() {
  return (
    <details class="muted">
      <summary>Judged by an analysis of variance on ranks</summary>
      <p>
        A bar is the share of the runs’ ranking that a setting explains. Each run counts with its
        own value of the table’s statistic. A number’s effect may rise and fall, on any scale.
        Settings, and then pairs of them, are added one at a time while an F test finds that they
        explain more than chance.
      </p>
      <p>
        Pure noise gives a false find in about one sweep of twenty. “No clear effect” does not prove
        that there is none, and says nothing of values that were not tried.
      </p>
    </details>
  );
}
