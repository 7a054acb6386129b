import "./editing.css";
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Run, runs } from "../../state/overview";
import { Icon, type IconName } from "../../ui/Icon";
import { matcher, namesOf } from "../../ui/names";
import { Popover } from "../../ui/Popover";
import { SearchBox } from "../../ui/SearchBox";
import { allowJoining, hide, join, saveColor, toggleStar } from "./changes";
import { saveDraft } from "./drafts";
import { RunForm } from "./RunForm";

const LISTED = 50;

/** The button in a run's row that opens everything which the workspace can say about the run. */
export function RunMenu({ run }: { run: Run }) {
  return (
    <Popover
      class="run-edit"
      label={`Edit ${run.name}`}
      focusKey={`edit ${run.id}`}
      side="right"
      buttonContent={<Icon name="edit" />}
    >
      {(close) => <Panel run={run} close={close} />}
    </Popover>
  );
}

function Panel({ run, close }: { run: Run; close(): void }) {
  const isJoining = useSignal(false);
  const { star, color, apart } = run.marks?.merged ?? {};
  const item = (icon: IconName, text: string, onClick: () => unknown) => (
    <button type="button" class="menu-item" onClick={onClick}>
      <Icon name={icon} />
      {text}
    </button>
  );
  /** These actions take the row away, so a refusal of what was typed must stop them. */
  const afterSaving = (action: (run: Run) => unknown) => async () =>
    (await saveDraft(run)) && action(run);
  return (
    <div class="run-panel">
      <RunForm run={run} close={close} />
      {isJoining.value ? (
        <JoinChoices run={run} close={close} />
      ) : (
        <div class="run-actions">
          {item("star", star ? "Unstar" : "Star", () => toggleStar(run))}
          {item("hide", "Hide, and keep its files", afterSaving(hide))}
          {runs.value.length > 1 &&
            item("join", "Join to an earlier run…", () => (isJoining.value = true))}
          {apart && item("reset", "Let it join other logs again", afterSaving(allowJoining))}
          {color && item("reset", "Reset the colour", () => saveColor(run, null))}
        </div>
      )}
    </div>
  );
}

function JoinChoices({ run, close }: { run: Run; close(): void }) {
  const search = useSignal("");
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.querySelector("input")?.focus(), []);
  const matches = matcher(search.value);
  const found = runs.value.filter((other) => other.id !== run.id && namesOf(other).some(matches));
  return (
    <div class="run-actions joining" ref={box}>
      <h3>Which run does this one continue?</h3>
      <SearchBox label="Find a run" text={search} />
      <div class="picker-list">
        {found.slice(0, LISTED).map((other) => (
          <button
            key={other.id}
            type="button"
            class="menu-item"
            title={other.name}
            onClick={async () => (await saveDraft(run)) && (await join(run, other)) && close()}
          >
            <bdi class="clip">{other.name}</bdi>
          </button>
        ))}
        {found.length > LISTED && (
          <span class="muted">Search to find the other {found.length - LISTED}.</span>
        )}
      </div>
    </div>
  );
}
