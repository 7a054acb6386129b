/** The charts that a training program asked for, as TensorBoard's "custom scalars". */
import { computed } from "@preact/signals";
import { cardId } from "../cards/ids";
import { followed } from "../state/answers";
import { requestJson } from "../state/api";
import { runs } from "../state/overview";
import { printList } from "../state/url";

/** The tags of a line, and of the band around it. */
export interface Margin {
  value: string;
  lower: string;
  upper: string;
}

interface LaidOut {
  title: string;
  tags: string[];
  margins: Margin[];
}

interface Layout {
  categories: { title: string; closed: boolean; charts: LaidOut[] }[];
  errors: string[];
}

const layout = followed(
  () =>
    runs.value.some((run) => run.media.custom_scalars)
      ? () => requestJson<Layout>("media/layout")
      : null,
  1000,
);

export const layoutErrors = computed(() => layout.value.value?.errors ?? []);

/** A chart's `tags` include those of its margins, whose lines come first. */
export const categories = computed(() =>
  (layout.value.value?.categories ?? []).map((category) => ({
    ...category,
    charts: category.charts.map(({ title, tags, margins }) => {
      const edges = margins.flatMap(({ lower, upper }) => [lower, upper]);
      const all = new Set([...tags, ...margins.map(({ value }) => value), ...edges]);
      const id = cardId("layout", printList([category.title, title]));
      return { id, title, tags: [...all], margins };
    }),
  })),
);

export const laidOutCharts = computed(
  () => new Map(categories.value.flatMap(({ charts }) => charts.map((chart) => [chart.id, chart]))),
);
