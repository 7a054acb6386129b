/** The controls that matter for a table too large to be sent whole. */
import { useSignal } from "@preact/signals";
import { save } from "../ui/download";
import { messageOf } from "../ui/errors";
import { Icon } from "../ui/Icon";
import { byName, toggled, withCommas } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { addedSettings, table, wholeCsv } from "./model";

/** Says that settings are left out, and adds any of them. */
export function SettingsMenu() {
  const { hparams = [], leftOut = [], leftOutCount = 0 } = table.value ?? {};
  const added = addedSettings.value;
  if (leftOutCount === 0 && added.length === 0) return null;
  const buttonContent = (
    <>
      {withCommas(hparams.length)} of {withCommas(hparams.length + leftOutCount)} settings
      <Icon name="down" />
    </>
  );
  return (
    <Popover class="button" label="Add settings" buttonContent={buttonContent}>
      {() => (
        <>
          <p class="muted settings-note">
            A large table shows the settings that vary most, and those that its filter names.
          </p>
          <Picker
            label="Find a setting"
            names={[...new Set([...leftOut, ...added])].sort(byName)}
            chosen={added}
            onToggle={(name) => (addedSettings.value = toggled(added, name))}
          />
        </>
      )}
    </Popover>
  );
}

export function CsvButton() {
  const [isBusy, error] = [useSignal(false), useSignal("")];
  const download = async () => {
    [isBusy.value, error.value] = [true, ""];
    try {
      save("runs.csv", new Blob([await wholeCsv()], { type: "text/csv" }));
    } catch (cause) {
      error.value = messageOf(cause);
    }
    isBusy.value = false;
  };
  return (
    <>
      {error.value && <span role="alert">Not saved: {error.value}</span>}
      <button type="button" class="button" aria-busy={isBusy.value} onClick={download}>
        <Icon name="download" />
        {isBusy.value ? "Saving…" : "CSV"}
      </button>
    </>
  );
}
