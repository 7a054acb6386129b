/** Ties a `Resource` to a component, or to the signals that its query reads. */
import { effect, type ReadonlySignal, untracked } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { type Options, type Query, Resource, type Result, sameJson, throttle } from "./Resource";

/** Loads while the component is mounted, and refreshes when `revision` changes. */
export function useResource<T>(
  query: Query<T> & { revision?: string },
  options?: Options<T>,
): Result<T> {
  const resource = useMemo(() => new Resource(options), []);
  useLayoutEffect(() => resource.request(query), [query.key, query.revision]);
  useLayoutEffect(() => () => resource.request(null), []);
  return resource.result.value;
}

/**
 * Requests `query()` again whenever a signal that it reads changes. A null query clears the result.
 * Returns the function that stops this.
 */
export function track<T>(resource: Resource<T>, query: () => Query<T> | null): () => void {
  const stop = effect(() => {
    const next = query();
    untracked(() => resource.request(next));
    // Deferred, since this effect can start while a computed signal is reading the result.
    if (!next) queueMicrotask(() => resource.clear());
  });
  return () => {
    stop();
    resource.request(null);
  };
}

export type LazyResult<T> = ReadonlySignal<Result<T>> & { loading: ReadonlySignal<boolean> };

/** A result that is shared by the whole page, and is loaded only while something reads it. */
export function lazyResource<T>(
  query: () => Query<T> | null,
  minPauseMs: number,
  isPartial?: (data: T) => boolean,
): LazyResult<T> {
  let stop: (() => void) | undefined;
  const resource: Resource<T> = new Resource<T>(
    { pauseMs: throttle(minPauseMs), equals: sameJson, isPartial },
    {
      watched: () => {
        stop = track(resource, query);
      },
      unwatched: () => stop?.(),
    },
  );
  return Object.assign(resource.result, { loading: resource.loading });
}

/** Waits until the result is up to date, whether or not anything else reads it. */
export function whenLoaded(result: LazyResult<unknown>): Promise<void> {
  const before = result.peek();
  let stop: (() => void) | undefined;
  return new Promise<void>((resolve) => {
    stop = effect(() => {
      if (result.value !== before || !result.loading.value) resolve();
    });
  }).finally(stop);
}
