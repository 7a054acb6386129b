import type { LegendName, ResultsAnswer } from "../../api/generated";
import { legend } from "../../figure/settings";
import { TextField } from "../../figure/TextField";
import { Icon } from "../../ui/Icon";
import { shorten } from "../../ui/labels";
import { byName } from "../../ui/names";
import { Popover } from "../../ui/Popover";
import { headings } from "./state";

const MAX_NAMES = 200;
const CAPTION_CHARS = 26;

/** Edits what the table calls its rows and columns. */
export function NamesMenu({ answer }: { answer: ResultsAnswer | undefined }) {
  const buttonContent = (
    <>
      <Icon name="edit" />
      Names
    </>
  );
  // A table that is sorted by name reorders its rows as the user types.
  const rows = () => answer?.rows.slice(0, MAX_NAMES).sort((a, b) => byName(a.name, b.name)) ?? [];
  return (
    <Popover class="button" label="Names of rows and columns" buttonContent={buttonContent}>
      {() => (
        <div class="results-names">
          <h3>Rows, here and in the figure's legend</h3>
          <Fields noun="Name" names={rows()} texts={legend} />
          <h3>Columns</h3>
          <Fields noun="Heading" names={answer?.columns ?? []} texts={headings} />
        </div>
      )}
    </Popover>
  );
}

interface Props {
  noun: string;
  names: readonly LegendName[];
  texts: typeof legend;
}

function Fields({ noun, names, texts }: Props) {
  const captions = shorten(
    names.map(({ name }) => name),
    CAPTION_CHARS,
  );
  return (
    <>
      {names.map(({ key, name }, index) => (
        <TextField
          key={key}
          caption={captions[index] ?? name}
          label={`${noun} of ${name}`}
          value={texts.get(key)[0] ?? ""}
          placeholder={name}
          onInput={(text) => texts.set(key, [text])}
        />
      ))}
    </>
  );
}
