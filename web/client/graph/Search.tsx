import { untracked, useSignal, useSignalEffect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { jumpTo } from "./actions";
import { currentMatches, searchResults, searchText } from "./state";

/** A box that finds nodes by name or op type, with its matches under it. */
export function Search() {
  const input = useRef<HTMLInputElement>(null);
  const focused = useSignal(false);
  const cursor = useSignal(0);
  /** Enter was pressed before the matches for the text had arrived. */
  const isWaiting = useSignal(false);
  const results = focused.value ? searchResults.answer.value : undefined;
  const matches = results?.matches ?? [];

  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    document.addEventListener("keydown", focusOnSlash);
    return () => document.removeEventListener("keydown", focusOnSlash);
  }, []);
  useEffect(() => {
    document.getElementById(`graph-match-${cursor.value}`)?.scrollIntoView({ block: "nearest" });
  }, [cursor.value]);

  const leave = (id?: string) => {
    document.querySelector<HTMLElement>(".graph-canvas")?.focus();
    if (id !== undefined) void jumpTo(id);
  };
  const accept = () => {
    const current = currentMatches.value;
    isWaiting.value = current === undefined;
    if (current?.length) leave((current[cursor.value] ?? current[0])?.id);
  };
  useSignalEffect(() => {
    if (!isWaiting.value || !currentMatches.value) return;
    untracked(() => {
      cursor.value = 0;
      accept();
    });
  });
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) cursor.value = (cursor.value + step + matches.length) % (matches.length || 1);
    else if (event.key === "Enter") accept();
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  };

  return (
    <div class="graph-search">
      <label class="search">
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          placeholder="Find a node or op type"
          aria-label="Find a node or op type"
          aria-keyshortcuts="/"
          aria-controls="graph-matches"
          aria-activedescendant={`graph-match-${cursor.value}`}
          spellcheck={false}
          value={searchText.value}
          onInput={(event) => {
            isWaiting.value = false;
            searchText.value = event.currentTarget.value;
            cursor.value = 0;
          }}
          onFocus={() => {
            focused.value = true;
          }}
          onBlur={() => {
            focused.value = false;
            isWaiting.value = false;
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      {results && (
        <div
          id="graph-matches"
          role="listbox"
          onMouseDown={(event) => event.preventDefault()}
          tabIndex={-1}
        >
          {matches.map((match, index) => (
            <button
              type="button"
              key={index}
              id={`graph-match-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === cursor.value}
              onClick={() => leave(match.id)}
            >
              <b class="clip">{match.label}</b>
              <span class="muted">{match.class}</span>
              <span class="muted clip">{match.name}</span>
            </button>
          ))}
          {results.total === 0 && <p class="muted">No node matches.</p>}
          {results.total > matches.length && (
            <p class="muted">
              The best {matches.length} of {results.total.toLocaleString("en")}. Add a word to
              narrow them.
            </p>
          )}
        </div>
      )}
    </div>
  );
}
