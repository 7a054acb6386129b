/** The charts that a training program defined with TensorBoard's "custom scalars". */

import { computed } from "@preact/signals";
import { fetchJson } from "../api/client";
import { cardId } from "../cards/ids";
import { runs } from "../state/overview";
import { printList } from "../state/url";
import { lazyResource, whenLoaded } from "../state/useResource";

const layout = lazyResource(
  () =>
    runs.value.some((run) => run.media.custom_scalars)
      ? { key: "", load: (signal) => fetchJson("media/layout", {}, signal) }
      : null,
  1000,
  ({ errors }) => errors.length > 0,
);

export const layoutLoaded = () => whenLoaded(layout);

export const layoutErrors = computed(() => {
  const { data, error } = layout.value;
  return error ? [error] : (data?.errors ?? []);
});

/** A chart's `tags` include those of its margins, whose lines come first. */
export const categories = computed(() =>
  (layout.value.data?.categories ?? []).map((category) => ({
    ...category,
    charts: category.charts.map(({ title, tags, margins }) => {
      const edges = margins.flatMap(({ lower, upper }) => [lower, upper]);
      const all = new Set([...tags, ...margins.map(({ value }) => value), ...edges]);
      const id = cardId("layout", printList([category.title, title]));
      return { id, title, tags: [...all], margins };
    }),
  })),
);

export const layoutChartsById = computed(
  () => new Map(categories.value.flatMap(({ charts }) => charts.map((chart) => [chart.id, chart]))),
);
