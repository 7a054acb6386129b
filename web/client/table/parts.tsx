/** What both kinds of table show around their rows. */
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Empty } from "../ui/Empty";
import { Icon } from "../ui/Icon";
import { count, toggled } from "../ui/names";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { SearchBox } from "../ui/SearchBox";
import { mode, rowQuery } from "./model";

const MODES = [
  ["all", "All runs", "Every run with its settings, in a table and two plots"],
  ["results", "Results", "Means over seeds, a table for a paper, and which settings matter"],
] as const;

export function TableToolbar({ children }: { children?: ComponentChildren }) {
  return (
    <div class="toolbar table-toolbar">
      <div class="table-modes">
        {MODES.map(([value, label, title]) => (
          <button
            key={value}
            type="button"
            class="button"
            title={title}
            data-focus={`table-${value}`}
            aria-pressed={mode.value === value}
            onClick={() => (mode.value = value)}
          >
            {label}
          </button>
        ))}
      </div>
      <SearchBox label="Filter rows: adam lr<0.01" text={rowQuery} shortcut="/" />
      {children}
    </div>
  );
}

interface ColumnMenuProps {
  noun: "tag" | "setting";
  names: readonly string[];
  /** The columns that the table has. They are a default as long as `chosen` is empty. */
  shown: readonly string[];
  chosen: Signal<readonly string[]>;
}

export function ColumnMenu({ noun, names, shown, chosen }: ColumnMenuProps) {
  const current = chosen.value.length > 0 ? chosen.value.filter(Boolean) : shown;
  const toggle = (name: string) => {
    const next = toggled(current, name);
    // An empty name keeps the default from coming back.
    chosen.value = next.length === 0 && noun === "setting" ? [""] : next;
  };
  const buttonContent = (
    <>
      {count(shown.length, noun)}
      <Icon name="down" />
    </>
  );
  return (
    <Popover class="button" label={`Choose ${noun}s`} buttonContent={buttonContent}>
      {() => <Picker label={`Find a ${noun}`} names={names} chosen={current} onToggle={toggle} />}
    </Popover>
  );
}

export function Problems({ problems, ignored }: { problems: readonly string[]; ignored: string }) {
  return (
    <>
      {problems.map((problem) => (
        <p class="filter-problem" role="alert" key={problem}>
          <Icon name="warning" />
          <span>
            {problem} <span class="muted">{ignored}</span>
          </span>
        </p>
      ))}
    </>
  );
}

export function NoMatch() {
  return (
    <Empty action="Clear the filter" onAction={() => (rowQuery.value = "")}>
      No run matches the filter “{rowQuery.value}”.
    </Empty>
  );
}
