import type { Placed } from "../../api/generated";
import { IconButton } from "../../ui/Icon";
import { showNode } from "./links";
import { placeOf } from "./places";

/** A card's button that shows the graph node of its tag. It is hidden if the tag has no node. */
export function NodeLink({ kind, tags }: { kind: Placed["kind"]; tags: readonly string[] }) {
  const found = placeOf(kind, tags);
  return found ? (
    <IconButton
      icon="graph"
      label="Show on the graph"
      onClick={() => showNode(found.run, found.place)}
    />
  ) : null;
}
