import { batch } from "@preact/signals";
import { cardSize, tagFilter } from "../cards/settings";
import { DerivedMenu } from "../derived/DerivedMenu";
import { scalarTags } from "../runs/tags";
import { Select, Switch } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { NumberField } from "../ui/NumberField";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { SearchBox } from "../ui/SearchBox";
import * as settings from "./settings";

const { weight, windowSteps, xAxis } = settings;

const X_AXES = [
  ["step", "Step"],
  ["relative", "Relative time"],
  ["wall", "Wall time"],
  ["index", "Point index"],
] as const;

const SIZES = [
  ["small", "Small"],
  ["medium", "Medium"],
  ["large", "Large"],
] as const;

export function Toolbar() {
  return (
    <div class="toolbar curves-toolbar">
      <SearchBox label="Filter tags (regex)" text={tagFilter} shortcut="/" />
      <Smoothing />
      <XAxisMenu />
      <Switch label="Log y" on={settings.logY} />
      <Switch label="Ignore outliers" on={settings.ignoreOutliers} />
      <DerivedMenu />
      <Popover class="icon-button" label="More settings" buttonContent={<Icon name="settings" />}>
        {() => (
          <>
            <Select label="Card size" value={cardSize} choices={SIZES} />
            <Switch label="Hide superseded branches" on={settings.hideSuperseded} />
          </>
        )}
      </Popover>
    </div>
  );
}

export function Smoothing() {
  const windowed = windowSteps.value > 0;
  const setWeight = (value: number) =>
    batch(() => {
      weight.value = value;
      windowSteps.value = 0;
    });
  return (
    <div class="control">
      <span>Smoothing</span>
      <input
        type="range"
        class={windowed ? "unused" : ""}
        aria-label="Smoothing"
        min={0}
        max={0.99}
        step={0.01}
        value={weight.value}
        onInput={(event) => setWeight(+event.currentTarget.value)}
      />
      <NumberField
        label="Smoothing weight"
        placeholder="weight"
        value={windowed ? null : weight.value}
        allows={(value) => value >= 0 && value <= 0.999}
        rule="The weight is from 0 to 0.999."
        onChange={(value) => setWeight(value ?? 0)}
      />
      <span>or</span>
      <NumberField
        label="Smoothing window in steps"
        placeholder="steps"
        value={windowed ? windowSteps.value : null}
        allows={(value) => Number.isSafeInteger(value) && value >= 0}
        rule="The window is a whole number of steps."
        onChange={(value) => {
          windowSteps.value = value ?? 0;
        }}
      />
    </div>
  );
}

export function XAxisMenu() {
  const tag = xAxis.value.startsWith("tag:") ? [xAxis.value.slice(4)] : [];
  const buttonContent = (
    <>
      <span class="muted">x</span>
      <span class="clip">
        {settings.xAxisName(xAxis.value)}
        {settings.logX.value && ", log"}
      </span>
      <Icon name="down" />
    </>
  );
  return (
    <Popover class="button x-axis" label="X axis" buttonContent={buttonContent}>
      {() => (
        <>
          {X_AXES.map(([axis, label]) => (
            <label class="control" key={axis}>
              <input
                type="radio"
                name="x"
                checked={xAxis.value === axis}
                onChange={() => settings.setXAxis(axis)}
              />
              {label}
            </label>
          ))}
          <h3>Another tag</h3>
          <Picker
            label="Find a tag"
            names={scalarTags.value}
            chosen={tag}
            onToggle={(name) => settings.setXAxis(name === tag[0] ? "step" : `tag:${name}`)}
          />
          <h3>Scale</h3>
          <Switch label="Log x" on={settings.logX} />
        </>
      )}
    </Popover>
  );
}
