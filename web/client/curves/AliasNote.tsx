import { useSignal } from "@preact/signals";
import { scalarTags } from "../runs/tags";
import { canEdit } from "../state/workspace";
import { count } from "../ui/names";
import { Picker } from "../ui/Picker";
import { addAliases, aliasesOf, onlyTag, removeAliases, savedAliasesOf } from "./aliases";

interface Props {
  id: string;
  suggested: { tags: string[]; runs: number };
}

/** In a chart's footer: the other spellings of its tag that it draws, and those that it could. */
export function AliasNote({ id, suggested }: Props) {
  const aliases = [...new Set([...savedAliasesOf(id), ...aliasesOf(id)])];
  const add = () => addAliases(id, suggested.tags);
  return (
    <>
      {aliases.length > 0 && (
        <span>
          With {aliases.join(", ")}.{" "}
          {(canEdit.value || aliasesOf(id).length > 0) && (
            <button
              type="button"
              class="link"
              data-focus="aliases"
              onClick={() => removeAliases(id, aliases)}
            >
              Remove
            </button>
          )}
        </span>
      )}
      {suggested.tags.length > 0 && (
        <button
          type="button"
          class="link"
          data-focus="aliases"
          title="Other runs spell this tag differently. Click to count those spellings as this tag."
          onClick={add}
        >
          Add {suggested.tags.join(", ")} ({count(suggested.runs, "run")})
        </button>
      )}
    </>
  );
}

/** In a chart's menu: makes any other tag count as the chart's own. */
export function AliasPicker({ id }: { id: string }) {
  const [tag, chosen] = [onlyTag(id), savedAliasesOf(id)];
  const isOpen = useSignal(false);
  if (tag === undefined || !canEdit.value) return null;
  if (!isOpen.value) {
    return (
      <button type="button" class="button" onClick={() => (isOpen.value = true)}>
        Alias other tags to this one…
      </button>
    );
  }
  return (
    <>
      <h3>Tags that count as this one, in runs that lack it</h3>
      <Picker
        label="Find an alias"
        names={scalarTags.value.filter((other) => other !== tag)}
        chosen={chosen}
        onToggle={(other) => (chosen.includes(other) ? removeAliases : addAliases)(id, [other])}
      />
    </>
  );
}
