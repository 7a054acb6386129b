import { batch } from "@preact/signals";
import type { GraphChoice } from "../api/generated";
import { idOfName, onlyModels } from "../state/overview";
import { controlled, Select } from "../ui/fields";
import { formatTime } from "../ui/format";
import { SaveMenu } from "../ui/SaveMenu";
import { setAllOpen, toggleAuxiliary } from "./actions";
import { fit } from "./camera";
import { chosenFamily, colouringFamily, families, familyName } from "./overlay/family";
import { Search } from "./Search";
import { drawingDownloads } from "./save";
import * as state from "./state";

/** A drop-down list that is hidden unless it has at least two options. */
function Picker({
  label,
  current,
  options,
  choose,
}: {
  label: string;
  current: string | undefined;
  options: (readonly [string, string])[];
  choose(option: string): void;
}) {
  if (options.length < 2) return null;
  return <Select label={label} value={controlled(current ?? "", choose)} choices={options} />;
}

function describe({ name, time }: GraphChoice): string {
  if (name.startsWith("file:")) return name.slice("file:".length);
  const [, kind, tag, earlier] = /^(\w+):?(.*?)(@\d+)?$/s.exec(name) ?? [];
  const what =
    { trace: `Trace ${tag}`, keras: "Keras layers", parameters: "Modules" }[kind ?? ""] ?? "Ops";
  if (!earlier) return what;
  return `${what}, no. ${earlier.slice(1)}${typeof time === "number" ? `, ${formatTime(time)}` : ""}`;
}

function ColourPicker() {
  const colourings = state.drawing.value?.colourings.filter((key) => key !== "changes") ?? [];
  const builtIn = (option: string) => colourings.find((key) => key === option);
  const choose = (option: string) =>
    batch(() => {
      state.colouring.value = builtIn(option) ?? "structure";
      chosenFamily.value = builtIn(option) ? "" : option;
    });
  return (
    <Picker
      label="Colour"
      current={colouringFamily.value ?? builtIn(state.colouring.value) ?? "structure"}
      choose={choose}
      options={[
        ...colourings.map((key) => [key, state.COLOURINGS[key]] as const),
        ...families.value.map((key) => [key, familyName(key)] as const),
      ]}
    />
  );
}

/** Offered while the drawing has a box of such ops, or shows them in place. */
function AuxiliaryToggle() {
  const isOn = state.auxiliary.value;
  if (!isOn && !state.drawing.value?.nodes.some((node) => node.auxiliary)) return null;
  return (
    <button
      type="button"
      class="button"
      title="Draw the ops that only make masks, positions or sizes in place"
      aria-pressed={isOn}
      onClick={toggleAuxiliary}
    >
      Masks and sizes
    </button>
  );
}

export function Toolbar() {
  const choices = state.choices.result.value.data?.answer ?? [];
  return (
    <div class="toolbar graph-toolbar">
      <Search />
      <Picker
        label={onlyModels.value ? "Model" : "Run"}
        current={state.run.value}
        choose={(name) => (state.chosenRun.value = idOfName(name))}
        options={state.graphRuns.value.map((name) => [name, name])}
      />
      <Picker
        label="Graph"
        current={state.choice.value?.name}
        choose={(name) => (state.chosenGraph.value = name)}
        options={choices.map((choice) => [choice.name, describe(choice)])}
      />
      <ColourPicker />
      <div class="graph-actions">
        <AuxiliaryToggle />
        <button type="button" class="button" onClick={() => setAllOpen(true)}>
          Open all
        </button>
        <button type="button" class="button" onClick={() => setAllOpen(false)}>
          Close all
        </button>
        <button type="button" class="button" onClick={fit}>
          Fit
        </button>
        <SaveMenu label="Save the graph" options={drawingDownloads} />
      </div>
    </div>
  );
}
