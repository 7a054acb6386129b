/** The one way in which the page loads data. `useResource.ts` binds it to components and signals. */
import { batch, signal } from "@preact/signals";
import { ConnectionError } from "../api/errors";
import { messageOf } from "../ui/errors";
import { connected } from "./connection";
import { oneAtATime, queued, type Scheduler, sleep } from "./scheduling";

export interface Query<T> {
  /** What is being loaded. A query with another key cancels the load in progress. */
  key: string;
  load(signal: AbortSignal): Promise<T>;
}

export interface Result<T> {
  /** From the last load that succeeded, even if that load had another key. */
  data?: T;
  /** Set if the last load failed. */
  error?: string;
}

export interface Options<T> {
  schedule?: Scheduler;
  /** The pause between a load that took `elapsedMs` and the next refresh. */
  pauseMs?(elapsedMs: number): number;
  /** Data that equals the current data is dropped, so nothing renders again. */
  equals?(a: T, b: T): boolean;
  /** Whether a part of the data failed to load. Such data is shown, and the load is retried. */
  isPartial?(data: T): boolean;
}

const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 30_000;
const SLOW_FAILURE_MS = 2000;

/** Pauses for as long as the load took, so that a live run cannot keep the server busy. */
export function throttle(minMs: number) {
  return (elapsedMs: number) => Math.max(minMs, Math.min(elapsedMs, 2000));
}

export function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** These resources skip the rest of their backoff when the server is back. */
const awaitingRetry = new Set<{ refresh(): void }>();
connected.subscribe((isConnected) => {
  if (isConnected) for (const resource of [...awaitingRetry]) resource.refresh();
});

/** Runs at most one load at a time, and retries a failed load with exponential backoff. */
export class Resource<T> {
  readonly result;
  /** Whether a load is queued or running. Retries do not count. */
  readonly loading = signal(false);
  private query: Query<T> | null = null;
  private running: AbortController | undefined;
  private isStale = false;
  private failures = 0;
  private failedSlowly = false;
  private retryTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly options: Options<T> = {},
    watchers?: { watched(): void; unwatched(): void },
  ) {
    this.result = signal<Result<T>>({}, watchers);
  }

  /** Loads `query`, or stops loading if it is null. With the same key as before, this is a refresh. */
  request(query: Query<T> | null): void {
    if (query?.key !== this.query?.key) this.cancel();
    this.query = query;
    this.refresh();
  }

  /** Loads again once the running load has ended, so that frequent changes cannot starve it. */
  refresh(): void {
    if (!this.query) return;
    this.cancelRetry();
    this.isStale = true;
    if (this.failures === 0) this.loading.value = true;
    if (!this.running) void this.run();
  }

  clear(): void {
    if (Object.keys(this.result.peek()).length > 0) this.result.value = {};
  }

  private cancel(): void {
    this.cancelRetry();
    this.running?.abort();
    this.running = undefined;
    this.failures = 0;
    this.failedSlowly = false;
    this.loading.value = false;
  }

  private cancelRetry(): void {
    clearTimeout(this.retryTimer);
    awaitingRetry.delete(this);
  }

  private async run(): Promise<void> {
    this.running = new AbortController();
    const { signal } = this.running;
    const { schedule = queued, pauseMs = throttle(0) } = this.options;
    while (this.isStale) {
      const elapsedMs = await (this.failedSlowly ? oneAtATime : schedule)(() => this.load(signal));
      if (pauseMs(elapsedMs) > 0) await sleep(pauseMs(elapsedMs));
      if (signal.aborted) return;
    }
    this.running = undefined;
    if (this.failures === 0) return;
    const backoffMs = Math.min(FIRST_RETRY_MS * 2 ** (this.failures - 1), MAX_RETRY_MS);
    this.retryTimer = setTimeout(() => this.refresh(), backoffMs);
    awaitingRetry.add(this);
  }

  /** Returns how long the load took. It never throws. */
  private async load(signal: AbortSignal): Promise<number> {
    if (signal.aborted || !this.query) return 0;
    this.isStale = false;
    const start = performance.now();
    try {
      const data = await this.query.load(signal);
      if (!signal.aborted) this.succeed(data);
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
    if (signal.aborted) return 0;
    const elapsedMs = performance.now() - start;
    this.failedSlowly = this.failures > 0 && elapsedMs > SLOW_FAILURE_MS;
    return elapsedMs;
  }

  private succeed(data: T): void {
    const { equals = Object.is, isPartial } = this.options;
    const before = this.result.peek();
    const isSame = before.data !== undefined && equals(before.data, data);
    batch(() => {
      this.loading.value = this.isStale;
      if (!isSame || before.error !== undefined) this.result.value = { data };
    });
    this.failures = isPartial?.(data) ? this.failures + 1 : 0;
  }

  private fail(error: unknown): void {
    this.failures++;
    this.loading.value = false;
    // A banner reports a lost server, and cards keep their data. The first failure is not shown
    // either, since the page may not have noticed the loss yet.
    if (error instanceof ConnectionError && (this.failures === 1 || !connected.peek())) return;
    const before = this.result.peek();
    if (before.error !== messageOf(error))
      this.result.value = { ...before, error: messageOf(error) };
  }
}
