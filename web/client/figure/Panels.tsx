/** Chooses the figure's panels, their order and their labels. */
import { batch } from "@preact/signals";
import { LimitFields } from "../curves/ChartMenu";
import {
  changeOptions,
  chartId,
  isOfMainLosses,
  logY,
  optionsOf,
  tagsOf,
} from "../curves/settings";
import { scalarTags } from "../runs/tags";
import { controlled, Switch } from "../ui/fields";
import { Icon, IconButton } from "../ui/Icon";
import { toggled } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { labels, MAX_PANELS, MAX_TAGS, panels, replacePanel, swapPanels } from "./settings";
import { TextField } from "./TextField";

const CAPTIONS = ["Title", "x label", "y label"];

/** `defaultLabels` has the x and y label of each panel. */
export function Panels({ defaultLabels }: { defaultLabels: readonly (readonly string[])[] }) {
  return (
    <section>
      <h2>Panels</h2>
      {panels.value.map((id, index) => (
        <Panel key={index} id={id} index={index} defaults={defaultLabels[index] ?? []} />
      ))}
      <AddPanel />
    </section>
  );
}

function AddPanel() {
  const alone = panels.value.map(tagsOf).flatMap((tags) => (tags.length === 1 ? tags : []));
  const toggle = (tag: string) => {
    if (alone.includes(tag)) replacePanel(chartId([tag]), null);
    else if (panels.value.length < MAX_PANELS) panels.value = [...panels.value, chartId([tag])];
  };
  const buttonContent = (
    <>
      <Icon name="plus" />
      Add a panel
    </>
  );
  return (
    <Popover class="button" label="Add a panel" buttonContent={buttonContent}>
      {() => (
        <>
          <h3>A panel for each tag, up to {MAX_PANELS}</h3>
          <Picker label="Find a tag" names={scalarTags.value} chosen={alone} onToggle={toggle} />
        </>
      )}
    </Popover>
  );
}

function Panel({
  id,
  index,
  defaults,
}: {
  id: string;
  index: number;
  defaults: readonly string[];
}) {
  const [name, tags] = [`(${String.fromCharCode(97 + index)})`, tagsOf(id)];
  const texts = CAPTIONS.map((_, at) => labels.get(id)[at] ?? "");
  const { flipLog, showsAll } = optionsOf(id);
  const toggleTag = (tag: string) => {
    const next = toggled(tags, tag);
    if (next.length === 0 || next.length > MAX_TAGS) return;
    batch(() => {
      if (logY.value !== flipLog) changeOptions(chartId(next), { flipLog });
      replacePanel(id, chartId(next));
    });
  };
  return (
    <fieldset class="figure-panel" aria-label={`Panel ${name}`}>
      <header>
        <b class="clip" title={tags.join(", ")}>
          {name} {tags.join(", ")}
        </b>
        {index > 0 && (
          <IconButton
            icon="swap"
            label="Swap with the panel before"
            onClick={() => swapPanels(index - 1)}
          />
        )}
        <IconButton
          icon="log"
          label="Logarithmic y axis"
          pressed={logY.value !== flipLog}
          onClick={() => changeOptions(id, { flipLog: !flipLog })}
        />
        <Popover
          class="icon-button"
          label="Limits and tags"
          buttonContent={<Icon name="settings" />}
        >
          {() => (
            <>
              <h3>Axis limits</h3>
              <LimitFields id={id} axis="x" />
              <LimitFields id={id} axis="y" />
              {isOfMainLosses(id) && (
                <Switch
                  label="Fit most runs, if a few dwarf them"
                  on={controlled(!showsAll, (on) => changeOptions(id, { showsAll: !on }))}
                />
              )}
              <h3>Tags in this panel, up to {MAX_TAGS}</h3>
              <Picker
                label="Find a tag"
                names={scalarTags.value}
                chosen={tags}
                onToggle={toggleTag}
              />
            </>
          )}
        </Popover>
        <IconButton icon="close" label="Remove the panel" onClick={() => replacePanel(id, null)} />
      </header>
      {CAPTIONS.map((caption, at) => (
        <TextField
          key={caption}
          caption={caption}
          label={`${caption} of ${name}`}
          value={texts[at] ?? ""}
          placeholder={defaults[at - 1]}
          onInput={(text) =>
            labels.set(
              id,
              texts.map((old, other) => (other === at ? text : old)),
            )
          }
        />
      ))}
    </fieldset>
  );
}
