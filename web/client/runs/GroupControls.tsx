import { fetchJson } from "../api/client";
import { useResource } from "../state/useResource";
import { Select } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { toggled } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { band, combine, groupBy, groupError } from "./groups";

const RULES = [
  ["", "No groups", ""],
  ["seed", "Settings or name without seed", ""],
  ["folder", "Folder", "ppo/1, ppo/2"],
] as const;

const COMBINATIONS = [
  ["mean", "Mean"],
  ["median", "Median"],
  ["join", "One resumed run"],
] as const;

const BANDS = [
  ["std", "Standard deviation"],
  ["sem", "Standard error"],
  ["range", "Min to max"],
  ["none", "None"],
] as const;

function argumentOf(kind: string): string {
  return groupBy.value.startsWith(`${kind}:`) ? groupBy.value.slice(kind.length + 1) : "";
}

function choose(kind: string, argument: string): void {
  groupBy.value = argument && `${kind}:${argument}`;
}

export function GroupControls() {
  const rule = RULES.find(([by]) => by === groupBy.value)?.[1];
  const buttonContent = (
    <>
      <span class="muted">Group</span>
      <span class="clip">
        {groupBy.value &&
          (groupBy.value === "seed"
            ? "Without seed"
            : (rule ?? (argumentOf("regex") || argumentOf("hparam"))))}
      </span>
      {groupError.value && (
        <span class="group-warning" role="img" aria-label="Grouping failed">
          <Icon name="warning" />
        </span>
      )}
      <Icon name="down" />
    </>
  );
  return (
    <>
      <Popover class="button group-by" label="Group runs" buttonContent={buttonContent}>
        {(close) => <Rules close={close} />}
      </Popover>
      {groupBy.value && <Select label="Draw" value={combine} choices={COMBINATIONS} />}
      {groupBy.value && combine.value !== "join" && (
        <Select label="Band" value={band} choices={BANDS} />
      )}
    </>
  );
}

function Rules({ close }: { close(): void }) {
  const { data: hparams = [], error } = useResource({
    key: "",
    load: (signal) => fetchJson("hparams", {}, signal),
  });
  const chosen = argumentOf("hparam").split(",").filter(Boolean);
  return (
    <>
      <div class="rules">
        {RULES.map(([by, label, example]) => (
          <button
            key={by}
            type="button"
            class="menu-item"
            aria-pressed={groupBy.value === by}
            onClick={() => {
              groupBy.value = by;
              close();
            }}
          >
            {label} <span class="muted">{example}</span>
          </button>
        ))}
      </div>
      <h3>By what a regex captures</h3>
      <input
        class="field"
        aria-label="Group by regex"
        aria-invalid={groupError.value !== ""}
        placeholder="lr([\d.]+)"
        spellcheck={false}
        value={argumentOf("regex")}
        onInput={(event) => choose("regex", event.currentTarget.value)}
      />
      {groupBy.value && groupError.value && <pre class="group-error">{groupError.value}</pre>}
      <h3>By setting</h3>
      {error ? (
        <p class="group-error">{error}</p>
      ) : hparams.length > 0 ? (
        <Picker
          label="Find a setting"
          names={hparams}
          chosen={chosen}
          onToggle={(name) => choose("hparam", toggled(chosen, name).join(","))}
        />
      ) : (
        <span class="muted">No setting differs between these runs.</span>
      )}
    </>
  );
}
