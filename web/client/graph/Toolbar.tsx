import { formatTime } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Popover } from "../ui/Popover";
import { setAllOpen } from "./actions";
import { type Choice, COLOURINGS } from "./answers";
import { fit } from "./camera";
import { Search } from "./Search";
import { saveDrawing } from "./save";
import * as state from "./state";

interface PickerProps<T> {
  label: string;
  value: T | undefined;
  options: (readonly [value: T, text: string])[];
  into: { value: T };
}

function Picker<T extends string>({ label, value, options, into }: PickerProps<T>) {
  if (options.length < 2) return null;
  return (
    <label class="control">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => {
          into.value = event.currentTarget.value as T;
        }}
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

function describe({ name, time }: Choice): string {
  const [, kind, tag, earlier] = /^(\w+):?(.*?)(@\d+)?$/s.exec(name) ?? [];
  const what = { trace: `Trace ${tag}`, keras: "Keras layers" }[kind ?? ""] ?? "Ops";
  if (!earlier) return what;
  return `${what}, no. ${earlier.slice(1)}${typeof time === "number" ? `, ${formatTime(time)}` : ""}`;
}

export function Toolbar() {
  const colourings = state.drawing.value?.colourings ?? [];
  const choices = state.answerOf(state.choices) ?? [];
  return (
    <div class="toolbar graph-toolbar">
      <Search />
      <Picker
        label="Run"
        value={state.run.value}
        into={state.chosenRun}
        options={state.graphRuns.value.map((name) => [name, name])}
      />
      <Picker
        label="Graph"
        value={state.choice.value?.name}
        into={state.chosenGraph}
        options={choices.map((choice) => [choice.name, describe(choice)])}
      />
      <Picker
        label="Colour"
        value={colourings.includes(state.colouring.value) ? state.colouring.value : "structure"}
        into={state.colouring}
        options={colourings.map((key) => [key, COLOURINGS[key]])}
      />
      <div class="graph-actions">
        <button type="button" class="button" onClick={() => setAllOpen(true)}>
          Open all
        </button>
        <button type="button" class="button" onClick={() => setAllOpen(false)}>
          Close all
        </button>
        <button type="button" class="button" onClick={fit}>
          Fit
        </button>
        <Popover label="Save the graph" class="icon-button" face={<Icon name="download" />}>
          {(close) =>
            (["svg", "png"] as const).map((format) => (
              <button
                type="button"
                key={format}
                class="menu-item"
                onClick={() => {
                  close();
                  void saveDrawing(format);
                }}
              >
                Save as {format.toUpperCase()}
              </button>
            ))
          }
        </Popover>
      </div>
    </div>
  );
}
