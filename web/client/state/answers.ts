/** Two ways to keep an answer of the server's current. Neither has more than one request under way. */
import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { paced } from "../ui/paced";
import { inTurn, RETRY_MS, Refusal } from "./api";

/** Empty at first. An answer stays until the next one comes. */
export interface Answer<T> {
  value?: T;
  error?: string;
}

type Ask<T> = () => Promise<T>;

/** Returns the function that takes the latest question, or null to stop asking. */
function asker<T>(settle: (answer: Answer<T>) => void, restMs: number) {
  let latest: Ask<T> | null = null;
  const refresh = paced(async () => {
    try {
      const value = await inTurn(async () => latest?.());
      if (latest && value !== undefined) settle({ value });
    } catch (error) {
      // If the server is gone, the page says so already.
      if (!(error instanceof Refusal)) setTimeout(refresh, RETRY_MS);
      else if (latest) settle({ error: error.message.trim() });
    }
  }, restMs);
  return (ask: Ask<T> | null) => {
    latest = ask;
    if (ask) refresh();
  };
}

/** Asks again whenever `key` changes. */
export function useAnswer<T>(key: string, ask: Ask<T>): Answer<T> {
  const answer = useMemo(() => signal<Answer<T>>({}), []);
  const want = useMemo(() => asker<T>((next) => (answer.value = next), 0), []);
  useLayoutEffect(() => want(ask), [key]);
  useLayoutEffect(() => () => want(null), []);
  return answer.value;
}

/** For as long as anything reads the result, asks again whenever what `question` reads changes. */
export function followed<T>(
  question: () => Ask<T> | null,
  restMs = 300,
): ReadonlySignal<Answer<T>> {
  let stop: (() => void) | undefined;
  const want = asker<T>((next) => {
    if (JSON.stringify(next) !== JSON.stringify(answer.peek())) answer.value = next;
  }, restMs);
  const watched = () => {
    stop = effect(() => {
      const ask = question();
      want(ask);
      if (!ask) queueMicrotask(() => (answer.value = NONE));
    });
  };
  const unwatched = () => {
    stop?.();
    want(null);
  };
  const answer = signal<Answer<T>>(NONE, { watched, unwatched });
  return answer;
}

const NONE = {};
