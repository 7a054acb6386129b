/** Keeps one chart's traces current, asking only for the runs that changed. */
import { signal } from "@preact/signals";
import { decodeTraces, type Trace } from "../../api/traces";
import type { Source } from "../../runs/groups";
import { inTurn, RETRY_MS, Refusal, request } from "../../state/api";
import { stampOf } from "../../state/overview";
import { type Query, runNames } from "./query";

/** A small first batch puts curves on screen early, even over a slow link. */
const FIRST_BATCH = 16;
const BATCH = 256;
/** Up to this many lines get a column for every pixel. More share that many between them. */
const FULL_DETAIL_LINES = 64;
const MIN_COLUMNS = 32;

export interface Loaded {
  /** What the traces answer, which may lag behind the settings. */
  query: Query;
  traces: ReadonlyMap<string, readonly Trace[]>;
}

/** Rounded, so that a small change of width or one more run does not fetch everything again. */
function columnsFor(width: number, lines: number): number {
  const crowding = 2 ** Math.max(0, Math.ceil(Math.log2(lines / FULL_DETAIL_LINES)));
  return Math.max(MIN_COLUMNS, Math.round((Math.ceil(width / 64) * 64) / crowding));
}

export class Feed {
  readonly loaded = signal<Loaded | null>(null);
  readonly error = signal("");
  private wanted: { query: Query; sources: readonly Source[]; width: number } | undefined;
  /** For each source, the query and the revisions that its traces answer. */
  private held = new Map<string, { key: string; stamp: string; traces: Trace[] }>();
  private running = false;
  private readonly closed = new AbortController();

  want(query: Query, sources: readonly Source[], width: number): void {
    this.wanted = { query, sources, width };
    if (!this.running) void this.run();
  }

  close(): void {
    this.closed.abort();
  }

  private async run(): Promise<void> {
    this.running = true;
    let answered: typeof this.wanted;
    while (answered !== this.wanted && !this.closed.signal.aborted) {
      try {
        answered = await inTurn(() => this.fetchBatch());
        this.error.value = "";
      } catch (error) {
        if (error instanceof Refusal) {
          this.error.value = error.message;
          break;
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    this.running = false;
  }

  /** Returns what was wanted, if all of that is now held. */
  private async fetchBatch(): Promise<typeof this.wanted> {
    const { wanted } = this;
    if (!wanted) return undefined;
    const { query, sources, width } = wanted;
    const chart = { ...query, columns: columnsFor(width, sources.length * query.tags.length) };
    const key = JSON.stringify(chart);
    const missing = sources.filter(({ name }) => this.held.get(name)?.key !== key);
    const byName = new Map(sources.map((source) => [source.name, source]));
    const changed = [...this.held].flatMap(([name, held]) => {
      const source = byName.get(name);
      return source && held.key === key && held.stamp !== stampOf(source.runs) ? [source] : [];
    });
    const batch = [...missing, ...changed].slice(0, this.held.size === 0 ? FIRST_BATCH : BATCH);
    if (batch.length > 0) {
      const body = { chart, sources: batch.map(runNames) };
      const response = await request("chart", body, this.closed.signal);
      const traces = decodeTraces(await response.arrayBuffer());
      batch.forEach((source, index) => {
        const own = traces.filter((trace) => trace.source === index);
        // Taken out first, so that those refreshed longest ago stay at the front.
        this.held.delete(source.name);
        this.held.set(source.name, { key, stamp: stampOf(source.runs), traces: own });
      });
    }
    const complete = batch.length === missing.length + changed.length;
    // A first load shows as it comes; a change of settings shows only when all of it is here.
    const mixed = missing.slice(batch.length).some(({ name }) => this.held.has(name));
    if (!mixed && (batch.length > 0 || this.loaded.peek() === null)) this.publish(query, key);
    return complete ? wanted : undefined;
  }

  private publish(query: Query, key: string): void {
    for (const [name, held] of this.held) if (held.key !== key) this.held.delete(name);
    const traces = new Map([...this.held].map(([name, held]) => [name, held.traces]));
    this.loaded.value = { query, traces };
  }
}
