import { selectedRuns } from "../runs/selection";
import { NoRunSelected, NotInSelection } from "../runs/Unselected";
import { type Run, runs } from "../state/overview";
import { Empty } from "../ui/Empty";
import { matcher } from "../ui/names";
import { tagFilter } from "./settings";

/** A test for runs with a matching tag. It reads a list of tags once, however many runs share it. */
function hasTagThat(matches: (tag: string) => boolean): (run: Run) => boolean {
  const known = new Map<readonly string[], boolean>();
  return ({ tags, media: { custom_scalars: _, ...media } }) =>
    [tags, ...Object.values(media)].some((list) => {
      if (!known.has(list)) known.set(list, list.some(matches));
      return known.get(list);
    });
}

/** Says why the grid is empty. */
export function NoCards() {
  if (selectedRuns.value.length === 0) return <NoRunSelected />;
  const filter = tagFilter.value;
  const hasMatch = hasTagThat(matcher(filter));
  if (filter && !runs.value.some(hasMatch)) {
    return (
      <Empty action="Clear the filter" onAction={() => (tagFilter.value = "")}>
        No tag matches the filter “{filter}”.
      </Empty>
    );
  }
  const what = filter ? `a tag that matches “${filter}”` : "anything to show";
  return <NotInSelection what={what} has={hasMatch} />;
}
