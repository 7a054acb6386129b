import { computed } from "@preact/signals";
import type { ComponentType } from "preact";
import type { CardProps } from "../cards/Frame";
import { parseCardId } from "../cards/ids";
import type { CardKind } from "../cards/registry";
import { sectionsByPrefix } from "../cards/sections";
import { tagFilter } from "../cards/settings";
import { selectedTags } from "../runs/tags";
import type { MediaKind } from "../state/overview";
import { matcher } from "../ui/names";

export interface MediaProps extends CardProps {
  kind: MediaKind;
  tag: string;
}

/** Removes the suffix that PyTorch adds to the tag of a text or a mesh. */
export function mediaTitle(tag: string): string {
  return tag.replace(/(.)(\/text_summary|_VERTEX)$/, "$1");
}

/** A kind of card with one card for each tag of a kind of media. Tags with no prefix go under `heading`. */
export function mediaCardKind(
  kind: MediaKind,
  heading: string,
  Card: ComponentType<MediaProps>,
): CardKind {
  const tags = selectedTags((run) => run.media[kind]);
  return {
    name: kind,
    Card: (props) => <Card {...props} kind={kind} tag={parseCardId(props.id).name} />,
    sections: computed(() =>
      sectionsByPrefix(kind, heading, tags.value.filter(matcher(tagFilter.value)), mediaTitle),
    ),
  };
}
