import { computed } from "@preact/signals";
import { selectedRuns } from "../runs/selection";
import { scalarTags } from "../runs/tags";

/** The tags of the selected runs, and also Keras's `validation/epoch_loss` for its `epoch_loss`. */
export const readableTags = computed(() => {
  const tags = new Set(scalarTags.value);
  for (const run of selectedRuns.value) {
    for (const { id } of run.members?.filter(({ role }) => role === "split") ?? []) {
      const split = id.split("/").at(-1);
      for (const tag of run.tags) if (tag.startsWith("epoch_")) tags.add(`${split}/${tag}`);
    }
  }
  return [...tags];
});
