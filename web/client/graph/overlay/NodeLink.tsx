import type { Placed } from "../../api/generated";
import { IconButton } from "../../ui/Icon";
import { showNode } from "./links";
import { placedByTag } from "./tags";

/** A card's button that leads to the node that its tag is about, if there is one. */
export function NodeLink({ kind, tags }: { kind: Placed["kind"]; tags: readonly string[] }) {
  const [place] = tags.flatMap((tag) => placedByTag.value.get(`${kind}:${tag}`) ?? []);
  return place ? (
    <IconButton icon="graph" label="Show on the graph" onClick={() => showNode(place)} />
  ) : null;
}
