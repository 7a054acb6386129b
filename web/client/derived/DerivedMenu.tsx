import "./derived.css";
import { useSignal } from "@preact/signals";
import { cardId, SCALARS } from "../cards/ids";
import { pins } from "../cards/settings";
import { canEdit, edit, workspace } from "../state/workspace";
import { Icon } from "../ui/Icon";
import { Popover } from "../ui/Popover";
import { DerivedForm } from "./DerivedForm";

export function DerivedMenu() {
  if (!canEdit.value && Object.keys(workspace.value.derived).length === 0) return null;
  const buttonContent = (
    <>
      <i class="muted">ƒ</i> Derive
    </>
  );
  return (
    <Popover class="button" label="Derived series" buttonContent={buttonContent}>
      {(close) => <Panel close={close} />}
    </Popover>
  );
}

function Panel({ close }: { close(): void }) {
  const chosen = useSignal("");
  const { derived } = workspace.value;
  const editing = Object.hasOwn(derived, chosen.value) ? chosen.value : "";
  const all = Object.entries(derived);
  return (
    <div class="derived">
      {all.length > 0 && <h3>Derived series</h3>}
      {all.map(([name, expression]) => (
        <div class="control" key={name}>
          <code class="clip" title={expression}>
            <b>{name}</b> = {expression}
          </code>
          {canEdit.value && (
            <>
              <button
                type="button"
                class="link"
                aria-label={`Change ${name}`}
                onClick={() => (chosen.value = name === editing ? "" : name)}
              >
                {name === editing ? "Cancel" : "Change"}
              </button>
              <button
                type="button"
                class="icon-button"
                title="Delete"
                aria-label={`Delete ${name}`}
                onClick={() => remove(name)}
              >
                <Icon name="close" />
              </button>
            </>
          )}
        </div>
      ))}
      {canEdit.value && (
        <>
          <h3 class="clip">
            {editing ? `Change ${editing}` : "A new series, computed from others"}
          </h3>
          <DerivedForm key={editing} editing={editing} onSaved={close} />
        </>
      )}
    </div>
  );
}

async function remove(name: string): Promise<void> {
  if (!(await edit(`Delete ${name}`, [{ path: ["derived", name], value: null }]))) return;
  pins.value = pins.value.filter((id) => id !== cardId(SCALARS, name));
}
