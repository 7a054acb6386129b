import { batch } from "@preact/signals";
import { isPair, parseCardId, SCALARS } from "../cards/ids";
import { sections } from "../cards/registry";
import { addToFigure } from "../curves/panels";
import { tagsOf } from "../curves/settings";
import { Empty } from "../ui/Empty";

const HINT = "Add a panel to make a figure for a paper. It draws the selected runs.";

/** Offers to start from the first two charts of the curves tab. */
export function NoPanels() {
  const cards = new Set(sections.value.flatMap((section) => section.cards));
  const first = [...cards]
    .filter((id) => isPair(id) || parseCardId(id).kind === SCALARS)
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
