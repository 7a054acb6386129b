/** The settings of the figure as a whole, and the names in its legend. */
import type { LegendName } from "../api/generated";
import { groupBy } from "../runs/groups";
import { controlled, Select, Switch } from "../ui/fields";
import { shorten } from "../ui/labels";
import { NumberField } from "../ui/NumberField";
import * as settings from "./settings";
import { TextField } from "./TextField";

const { size, height, legend, PIXELS_PER_INCH } = settings;

const SIZES = [
  ["", "To suit the panels"],
  ["one-column", "One column, 3.25 in"],
  ["5.5in", "Text width, 5.5 in"],
  ["two-column", "Two columns, 6.75 in"],
] as const;

const PER_ROW = [
  [0, "As many as fit"],
  [1, "1 panel"],
  [2, "2 panels"],
  [3, "3 panels"],
  [4, "4 panels"],
] as const;

const LINES = [
  ["patterns", "Colours and patterns"],
  ["grey", "Greys and patterns"],
  ["solid", "Colours only"],
] as const;

/** As many as a legend holds of runs, and of tags. */
const MAX_NAMES = 80;
const CAPTION_CHARS = 19;

export function Options() {
  const isPreset = SIZES.some(([preset]) => preset === size.value);
  const bySeed = controlled(groupBy.value !== "", (on) => {
    groupBy.value = on ? "seed" : "";
  });
  return (
    <section>
      <h2>Figure</h2>
      <TextField
        caption="Title"
        value={settings.title.value}
        onInput={(text) => {
          settings.title.value = text;
        }}
      />
      <Select<string>
        label="Size"
        value={size}
        choices={isPreset ? SIZES : [...SIZES, [size.value, size.value]]}
      />
      <div class="control">
        <span>Inches</span>
        <NumberField
          label="Width of the figure in inches"
          placeholder="width"
          value={size.value.endsWith("in") ? Number.parseFloat(size.value) : null}
          allows={(inches) => inches >= 1.5 && inches <= 41}
          rule="The width is from 1.5 to 41 inches."
          onChange={(inches) => {
            size.value = inches === null ? "" : `${inches}in`;
          }}
        />
        ×
        <NumberField
          label="Height of a panel in inches"
          placeholder="height"
          value={+(height.value / PIXELS_PER_INCH).toFixed(2) || null}
          allows={(inches) => inches >= 1 && inches <= 41}
          rule="The height is from 1 to 41 inches."
          onChange={(inches) => {
            height.value = Math.round((inches ?? 0) * PIXELS_PER_INCH);
          }}
        />
      </div>
      {settings.panels.value.length > 1 && (
        <Select<number> label="In a row" value={settings.perRow} choices={PER_ROW} />
      )}
      <Select label="Lines" value={settings.lines} choices={LINES} />
      <Switch
        label={
          ["", "seed"].includes(groupBy.value)
            ? "Mean and band over seeds"
            : "Mean and band over groups"
        }
        on={bySeed}
      />
      <Switch label="Leave the notes to the caption" on={settings.notesInCaption} />
    </section>
  );
}

export function LegendNames({ names }: { names: readonly LegendName[] }) {
  if (names.length === 0) return null;
  const shown = names.slice(0, MAX_NAMES);
  const captions = shorten(
    shown.map(({ name }) => name),
    CAPTION_CHARS,
  );
  return (
    <section class="figure-legend">
      <h2>Legend</h2>
      {shown.map(({ key, name }, index) => (
        <TextField
          key={key}
          caption={captions[index] ?? name}
          label={`Legend name of ${name}`}
          value={legend.get(key)[0] ?? ""}
          placeholder={name}
          onInput={(text) => legend.set(key, [text])}
        />
      ))}
    </section>
  );
}
