import { status } from "../state/overview";
import { count } from "../ui/names";
import { type CardProps, Frame } from "./Frame";
import { layoutErrors } from "./layout";

/** Names what the log holds and no other card shows. */
export function UndrawnCard(props: CardProps) {
  return (
    <Frame {...props} title="In the log, but not drawn">
      <ul class="undrawn">
        {status.value?.undrawn.map(({ kind, runs, tags, tagCount }) => (
          <li key={kind}>
            <b>{kind}</b> in {count(runs, "run")}
            <div class="muted">
              {tags.join(", ")}
              {tagCount > tags.length && `, and ${tagCount - tags.length} more`}
            </div>
          </li>
        ))}
        {layoutErrors.value.map((error) => (
          <li key={error}>
            <b>custom scalars</b>
            <div class="muted">{error}</div>
          </li>
        ))}
      </ul>
    </Frame>
  );
}
