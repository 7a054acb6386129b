/**
 * The view's state is stored in the URL fragment. Each part of the page declares its keys with the
 * `…Param` functions, and gets signals. Writing a signal updates the URL, and Back updates the
 * signal.
 */
import { batch, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { parseList, printList } from "./lists";
import { fieldsOf, otherQuery } from "./tensorboard";

export { parseList, printList };

export interface Codec<T> {
  /** Returns `undefined` for invalid text, which selects the default. */
  parse(text: string): T | undefined;
  print(value: T): string;
}

/** Changes to one key that come faster than this, as from a slider, make one history entry. */
const GESTURE_MS = 800;
/** Browsers limit how often the history may be written. */
const WRITE_MS = 120;

const fields = new Map<string, string>();
const published = signal<ReadonlyMap<string, string>>(new Map());
/** Every key and value of the URL. */
export const address: ReadonlySignal<ReadonlyMap<string, string>> = published;
const readers = new Map<string, () => void>();
/** No change has been made, so the next one adds a history entry however soon it comes. */
const NO_CHANGE = { key: "", time: -Infinity };
let last = NO_CHANGE;
/** The writes to the history that are still to be made, in order. */
let writes: { method: "pushState" | "replaceState"; url: string }[] = [];
/** The signals whose next change adds no history entry. */
const unremembered = new Set<unknown>();
let isDelayed = false;
let pending: ReturnType<typeof setTimeout> | undefined;

function readUrl(): void {
  clearTimer();
  writes = [];
  last = NO_CHANGE;
  readFields(fieldsOf(location));
}

function readFields(all: Iterable<readonly [string, string]>): void {
  fields.clear();
  for (const [key, text] of all) fields.set(key, text);
  batch(() => {
    published.value = new Map(fields);
    for (const read of readers.values()) read();
  });
}

/** Replaces all of the view's state. With `remember` off, Back does not return to the old state. */
export function setAddress(all: Iterable<readonly [string, string]>, remember = true): void {
  readFields(all);
  last = NO_CHANGE;
  writeUrl("", remember);
}

function currentUrl(): string {
  const quote = (text: string) =>
    new URLSearchParams({ "": text })
      .toString()
      .slice(1)
      .replace(/%(2F|2C|3A|7E|3B|40)/g, decodeURIComponent);
  const fragment = [...fields].map(([key, text]) => `${quote(key)}=${quote(text)}`).join("&");
  return `${location.origin}${location.pathname}${otherQuery(location.search)}#${fragment}`;
}

function writeUrl(key: string, remember: boolean): void {
  const now = performance.now();
  const sameAction = now - last.time < (key === last.key ? GESTURE_MS : 10);
  if (remember) last = { key, time: now };
  const isNewEntry = remember && !sameAction;
  const latest = writes.at(-1);
  if (latest && !isNewEntry) latest.url = currentUrl();
  else writes.push({ method: isNewEntry ? "pushState" : "replaceState", url: currentUrl() });
  if (isNewEntry) clearTimer();
  if (isNewEntry && !isDelayed) flush();
  else pending ??= setTimeout(flush, WRITE_MS);
}

function clearTimer(): void {
  clearTimeout(pending);
  pending = undefined;
}

function flush(): void {
  clearTimer();
  for (const { method, url } of writes.splice(0)) history[method](null, "", url);
}

/**
 * Makes changes as one batch, and adds their history entry a moment later. An entry keeps the
 * browser busy for about two frames, which would delay the result of the changes.
 */
export function withDelayedHistory(change: () => void): void {
  isDelayed = true;
  try {
    batch(change);
  } finally {
    isDelayed = false;
  }
}

/** With `remember` off, changes add no history entry, so Back skips them. */
export function param<T>(key: string, initial: T, codec: Codec<T>, remember = true): Signal<T> {
  if (readers.has(key)) throw new Error(`two parts of the page claim the key ${key}`);
  const initialText = codec.print(initial);
  const fromUrl = () => {
    const text = fields.get(key);
    return (text === undefined ? undefined : codec.parse(text)) ?? initial;
  };
  const value = signal(fromUrl());
  let printed = codec.print(value.peek());
  readers.set(key, () => {
    const next = fromUrl();
    if (codec.print(next) === printed) return;
    printed = codec.print(next);
    value.value = next;
  });
  value.subscribe((next) => {
    if (codec.print(next) === printed) return;
    printed = codec.print(next);
    if (printed === initialText) fields.delete(key);
    else fields.set(key, printed);
    published.value = new Map(fields);
    writeUrl(key, remember && !unremembered.delete(value));
  });
  return value;
}

/** For a change that the user did not make. As a history entry, Back would only undo and redo it. */
export function withoutHistory(field: Signal<string>, text: string): void {
  if (field.peek() === text) return;
  unremembered.add(field);
  field.value = text;
}

export function textParam(key: string, initial = ""): Signal<string> {
  return param(key, initial, { parse: (text) => text, print: (text) => text });
}

export function flagParam(key: string, initial = false): Signal<boolean> {
  return param(key, initial, {
    parse: (text) => text === "1" || text === "true",
    print: (on) => (on ? "1" : "0"),
  });
}

export function numberParam(key: string, initial: number, min: number, max: number) {
  const parse = (text: string) => (+text >= min && +text <= max ? +text : undefined);
  return param(key, initial, { parse, print: String });
}

/** The first choice is the default. */
export function choiceParam<const T extends string>(key: string, choices: readonly [T, ...T[]]) {
  const parse = (text: string) => choices.find((choice) => choice === text);
  return param<T>(key, choices[0], { parse, print: String });
}

export function listParam(key: string): Signal<readonly string[]> {
  return param<readonly string[]>(key, [], { parse: parseList, print: printList });
}

/** A fixed number of finite numbers, such as a camera's. Its changes add no history entry. */
export function numbersParam<T extends readonly number[]>(key: string, initial: T): Signal<T> {
  const parse = (text: string) => {
    const numbers: readonly number[] = text.split(",").map(Number);
    const isValid = numbers.length === initial.length && numbers.every(Number.isFinite);
    return isValid ? (numbers as T) : undefined;
  };
  const print = (numbers: T) => numbers.map((number) => +number.toPrecision(10)).join();
  return param(key, initial, { parse, print }, false);
}

readUrl();
addEventListener("popstate", readUrl);
