import { computed } from "@preact/signals";
import { type CardProps, Frame } from "../cards/Frame";
import { cardId } from "../cards/ids";
import type { CardKind } from "../cards/registry";
import { tagFilter } from "../cards/settings";
import { layoutErrors } from "../curves/layout";
import { status } from "../state/overview";
import { count, matcher } from "../ui/names";

/** Lists the data in the log that no other card shows. */
function UndrawnCard(props: CardProps) {
  return (
    <Frame {...props} title="In the log, but not drawn">
      <ul class="undrawn">
        {status.value?.undrawn.map(({ kind, runs, tags, tagCount }) => (
          <li key={kind}>
            <b>{kind}</b> in {count(runs, "run")}
            <div class="muted">
              {tags.join(", ")}
              {tagCount > tags.length && `, and ${tagCount - tags.length} more`}
            </div>
          </li>
        ))}
        {layoutErrors.value.map((error) => (
          <li key={error}>
            <b>custom scalars</b>
            <div class="muted">{error}</div>
          </li>
        ))}
      </ul>
    </Frame>
  );
}

const isListed = computed(() => {
  const names = status.value?.undrawn.flatMap(({ kind, tags }) => [kind, ...tags]) ?? [];
  return [...names, ...layoutErrors.value].some(matcher(tagFilter.value));
});

export const undrawnCard: CardKind = {
  name: "undrawn",
  Card: UndrawnCard,
  sections: computed(() =>
    isListed.value ? [{ key: "/other", title: "Other", cards: [cardId("undrawn")] }] : [],
  ),
};
