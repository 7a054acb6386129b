import { computed } from "@preact/signals";
import { SCALARS } from "../cards/ids";
import type { CardKind } from "../cards/registry";
import { scalarSections } from "../cards/sections";
import { tagFilter } from "../cards/settings";
import { scalarTags } from "../runs/tags";
import { firstScreen } from "../state/overview";
import { matcher } from "../ui/names";
import { CurveCard } from "./CurveCard";
import { categories } from "./layout";

/** The main charts, and a chart for each other scalar tag. */
export const scalarCards: CardKind = {
  name: SCALARS,
  Card: CurveCard,
  sections: computed(() =>
    scalarSections(firstScreen.value, scalarTags.value.filter(matcher(tagFilter.value))),
  ),
};

/** The charts that a training program defined as "custom scalars", in a section for each category. */
export const layoutCards: CardKind = {
  name: "layout",
  Card: CurveCard,
  sections: computed(() => {
    const matches = matcher(tagFilter.value);
    return categories.value.map(({ title, closed, charts }) => ({
      key: `/layout/${title}`,
      title,
      startsClosed: closed,
      cards: charts
        .filter((chart) => [chart.title, ...chart.tags].some(matches))
        .map(({ id }) => id),
    }));
  }),
};
