import { batch } from "@preact/signals";
import { sections } from "../cards/registry";
import { closedSections } from "../cards/settings";
import { addToFigure } from "../curves/panels";
import { tagsOf } from "../curves/settings";
import { Empty } from "../ui/Empty";
import { MAX_TAGS } from "./settings";

const HINT = "Add a panel to make a figure for a paper. It draws the selected runs.";

/** Offers to start from the first two charts of the curves tab. */
export function NoPanels() {
  const open = sections.value.filter(
    ({ key, startsClosed = false }) => closedSections.value.includes(key) === startsClosed,
  );
  const cards = new Set(open.flatMap((section) => section.cards));
  const first = [...cards]
    .filter((id) => tagsOf(id).length > 0 && tagsOf(id).length <= MAX_TAGS)
    .slice(0, 2);
  if (first.length === 0) return <p class="notice">{HINT}</p>;
  const start = () => batch(() => first.forEach(addToFigure));
  return (
    <Empty
      action={first.length > 1 ? "Start with the first two charts" : "Start with the first chart"}
      onAction={start}
    >
      {HINT}
      <br />
      The curves tab begins with {first.map((id) => tagsOf(id).join(" with ")).join(", and ")}.
    </Empty>
  );
}
