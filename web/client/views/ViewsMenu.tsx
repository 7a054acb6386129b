import "./views.css";
import { useSignal } from "@preact/signals";
import { runRule } from "../runs/rule";
import { checkedState, runSearch, selectedRuns } from "../runs/selection";
import { canEdit } from "../state/workspace";
import { Icon, IconButton } from "../ui/Icon";
import { count } from "../ui/names";
import { Popover } from "../ui/Popover";
import { NameForm } from "./NameForm";
import * as saved from "./saved";

const { views, openView, isChanged, missingView } = saved;

/** Names the view that is open, and opens the list of views. */
export function ViewsMenu() {
  if (views.value.size === 0 && !canEdit.value) return null;
  const name = openView.value;
  const buttonContent = (
    <>
      <Icon name="bookmark" />
      <span class="clip">
        {name ?? (views.value.size > 0 ? count(views.value.size, "view") : "Save view")}
      </span>
      {isChanged.value && <span class="changed">changed</span>}
    </>
  );
  const state = name === undefined ? "" : `: ${name}${isChanged.value ? ", changed" : ""}`;
  return (
    <Popover
      class={name === undefined ? "button views-button" : "button views-button open"}
      label={`Saved views${state}`}
      buttonContent={buttonContent}
    >
      {(close) => <Panel close={close} />}
    </Popover>
  );
}

function Panel({ close }: { close(): void }) {
  const name = openView.value;
  const action = (label: string, act: () => unknown) => (
    <button
      type="button"
      class="button"
      onClick={() => {
        act();
        close();
      }}
    >
      {label}
    </button>
  );
  return (
    <div class="views">
      {name !== undefined && (
        <>
          <h3>{isChanged.value ? "Changed since it was saved" : "As it was saved"}</h3>
          <div class="control">
            {isChanged.value && canEdit.value && action("Save changes", () => saved.save(name))}
            {isChanged.value && action("Revert", () => saved.open(name))}
            {action("Close the view", saved.close)}
          </div>
        </>
      )}
      {views.value.size > 0 && <List close={close} />}
      {canEdit.value && (
        <>
          <h3>Save what is on screen</h3>
          <NameForm
            label="Name of the view"
            focused={views.value.size === 0}
            actionFor={(typed) => (views.value.has(typed) ? "Replace" : "Save")}
            onSubmit={async (typed) => (await saved.save(typed)) && close()}
          />
          <p class="muted">{describeNewRuns()}</p>
        </>
      )}
    </div>
  );
}

function List({ close }: { close(): void }) {
  const renamed = useSignal<string | null>(null);
  const row = (name: string) => (
    <>
      <button
        type="button"
        class="menu-item"
        title={name}
        aria-current={name === openView.value}
        onClick={() => {
          saved.open(name);
          close();
        }}
      >
        <span class="clip">{name}</span>
        {name === openView.value && <Icon name="check" />}
      </button>
      {canEdit.value && (
        <>
          <IconButton icon="edit" label={`Rename ${name}`} onClick={() => (renamed.value = name)} />
          <IconButton icon="trash" label={`Delete ${name}`} onClick={() => saved.remove(name)} />
        </>
      )}
    </>
  );
  const form = (name: string) => (
    <NameForm
      label="New name"
      initial={name}
      focused
      actionFor={(typed) => (typed !== name && views.value.has(typed) ? null : "Rename")}
      onSubmit={async (typed) => {
        if (typed === name || (await saved.rename(name, typed))) renamed.value = null;
      }}
    />
  );
  return (
    <>
      <h3>Saved views</h3>
      <ul>
        {[...views.value.keys()].map((name) => (
          <li key={name}>{renamed.value === name ? form(name) : row(name)}</li>
        ))}
      </ul>
    </>
  );
}

function describeNewRuns(): string {
  if (checkedState.value.startsWith("only")) {
    const runs = count(selectedRuns.value.length, "ticked run");
    return `It keeps the ${runs}. To let new runs in, tick all and select by search or filter.`;
  }
  const rules = [runSearch.value, runRule.value].filter(Boolean).map((rule) => `“${rule}”`);
  return rules.length > 0
    ? `New runs enter it if they match ${rules.join(" and ")}.`
    : "New runs enter it.";
}

/** Says that a link names a view that does not exist. */
export function MissingView() {
  if (missingView.value === null) return null;
  return (
    <div class="banner info" role="status">
      There is no saved view “{missingView.value}”.
      <button type="button" class="button" onClick={() => (missingView.value = null)}>
        Dismiss
      </button>
    </div>
  );
}
