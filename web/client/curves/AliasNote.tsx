import { count } from "../ui/names";
import { aliasesOf, setAliases } from "./aliases";

interface Props {
  id: string;
  suggested: { tags: string[]; runs: number };
}

/** In a chart's footer: the other spellings of its tag that it draws, and those that it could. */
export function AliasNote({ id, suggested }: Props) {
  const aliases = aliasesOf(id);
  const add = () => setAliases(id, [...aliases, ...suggested.tags]);
  return (
    <>
      {aliases.length > 0 && (
        <span>
          With {aliases.join(", ")}.{" "}
          <button
            type="button"
            class="link"
            data-focus="aliases"
            onClick={() => setAliases(id, [])}
          >
            Remove
          </button>
        </span>
      )}
      {suggested.tags.length > 0 && (
        <button
          type="button"
          class="link"
          data-focus="aliases"
          title="Other runs spell this tag differently. Click to draw them here too."
          onClick={add}
        >
          Add {suggested.tags.join(", ")} ({count(suggested.runs, "run")})
        </button>
      )}
    </>
  );
}
