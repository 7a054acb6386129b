import { scalarTags } from "../runs/tags";
import { Icon } from "../ui/Icon";
import { NumberField } from "../ui/NumberField";
import { toggled } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { AliasPicker } from "./AliasNote";
import { changeOptions, optionsOf, setChartTags, tagsOf } from "./settings";

/** A menu for a chart's axis limits and tags. */
export function ChartMenu({ id }: { id: string }) {
  const tags = tagsOf(id);
  return (
    <Popover class="icon-button" label="Limits and tags" buttonContent={<Icon name="settings" />}>
      {(close) => (
        <>
          <h3>Axis limits</h3>
          <LimitFields id={id} axis="x" />
          <LimitFields id={id} axis="y" />
          <h3>Tags on one pinned chart</h3>
          <Picker
            label="Find a tag"
            names={scalarTags.value}
            chosen={tags}
            onToggle={(tag) => {
              const next = toggled(tags, tag);
              if (next.length === 0) return;
              close();
              setChartTags(id, next);
              document.querySelector(".cards")?.scrollTo(0, 0);
            }}
          />
          <AliasPicker id={id} />
        </>
      )}
    </Popover>
  );
}

export function LimitFields({
  id,
  axis,
  name = axis,
}: {
  id: string;
  axis: "x" | "y";
  name?: string;
}) {
  const [min, max] = optionsOf(id)[axis];
  return (
    <div class="control limits">
      <span>{name}</span>
      <NumberField
        label={`Lowest ${name}`}
        placeholder="fit"
        value={min}
        allows={(value) => max === null || value < max}
        rule={`It must be below ${max}.`}
        onChange={(value) => changeOptions(id, { [axis]: [value, max] })}
      />
      <span>to</span>
      <NumberField
        label={`Highest ${name}`}
        placeholder="fit"
        value={max}
        allows={(value) => min === null || value > min}
        rule={`It must be above ${min}.`}
        onChange={(value) => changeOptions(id, { [axis]: [min, value] })}
      />
    </div>
  );
}
