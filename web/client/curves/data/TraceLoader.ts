/** Loads one chart's traces in batches, and requests again only the runs that changed. */
import { fetchTraces } from "../../api/client";
import type { Trace } from "../../api/traces";
import type { Source } from "../../runs/groups";
import { revisionKey } from "../../state/overview";
import { Resource } from "../../state/Resource";
import { type ChartQuery, runIds } from "./query";
import { basisOf, longestRangeOf, outdated, type Smoothed } from "./smoothing";

/** A small first batch puts curves on screen early, even over a slow link. */
const FIRST_BATCH = 16;
const BATCH = 256;
/** Up to this many lines get a column for every pixel. More share that many between them. */
const FULL_DETAIL_LINES = 64;
const MIN_COLUMNS = 32;

export interface Loaded {
  /** What the traces answer, which may lag behind the settings. */
  query: ChartQuery;
  traces: ReadonlyMap<string, readonly Trace[]>;
}

/** A source's traces, and the query and revisions that they were loaded for. */
interface Cached extends Smoothed {
  key: string;
  revision: string;
  traces: Trace[];
}

type Request = ChartQuery & { columns: number };

/** Rounded, so that a small change of width or one more run does not fetch everything again. */
function columnsFor(width: number, lines: number): number {
  const crowding = 2 ** Math.max(0, Math.ceil(Math.log2(lines / FULL_DETAIL_LINES)));
  return Math.max(MIN_COLUMNS, Math.round((Math.ceil(width / 64) * 64) / crowding));
}

export class TraceLoader {
  private readonly resource = new Resource<Loaded | undefined>({ pauseMs: () => 0 });
  readonly result = this.resource.result;
  private readonly cache = new Map<string, Cached>();
  /** While some sources have yet to load: the longest range of steps, as the server found it. */
  private expectedRange: number | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;

  /** Does not cancel the running request, so that the chart follows a slider while it is dragged. */
  request(query: ChartQuery, sources: readonly Source[], width: number): void {
    const columns = columnsFor(width, sources.length * query.tags.length);
    this.resource.request({
      key: "",
      load: (signal) => this.loadBatch({ ...query, columns }, sources, signal),
    });
  }

  close(): void {
    clearTimeout(this.timer);
    this.resource.request(null);
  }

  private async loadBatch(
    chart: Request,
    sources: readonly Source[],
    signal: AbortSignal,
  ): Promise<Loaded | undefined> {
    const { cache } = this;
    const key = JSON.stringify(chart);
    const missing = sources.filter(({ name }) => cache.get(name)?.key !== key);
    const byName = new Map(sources.map((source) => [source.name, source]));
    const dueTimes = this.outdated(sources, key);
    const changed = [...cache].flatMap(([name, cached]) => {
      const source = byName.get(name);
      if (!source || cached.key !== key) return [];
      const isDue = (dueTimes.get(cached) ?? Infinity) <= performance.now();
      return isDue || cached.revision !== revisionKey(source.runs) ? [source] : [];
    });
    const batch = [...missing, ...changed].slice(0, cache.size === 0 ? FIRST_BATCH : BATCH);
    if (batch.length > 0) await this.fetch(chart, key, batch, sources, signal);
    if (batch.length < missing.length + changed.length) this.resource.refresh();
    else this.refreshWhenDue(sources, key);

    // The first load is shown batch by batch. A change of settings is shown only once complete.
    const mixed = missing.slice(batch.length).some(({ name }) => cache.has(name));
    const shown = this.result.peek().data;
    if (mixed || (shown && batch.length === 0)) return shown;
    for (const [name, cached] of cache) if (cached.key !== key) cache.delete(name);
    return {
      query: chart,
      traces: new Map([...cache].map(([name, { traces }]) => [name, traces])),
    };
  }

  private async fetch(
    query: Request,
    key: string,
    batch: readonly Source[],
    sources: readonly Source[],
    signal: AbortSignal,
  ): Promise<void> {
    const { cache } = this;
    const inBatch = new Set(batch);
    const rest = sources.filter((source) => !inBatch.has(source));
    const unknown = rest.filter(({ name }) => {
      const cached = cache.get(name);
      return cached?.key !== key && !cached?.basis;
    });
    if (unknown.length === 0) this.expectedRange = undefined;
    // The server is asked once about the sources that follow, but the first curves do not wait.
    const asks =
      unknown.length > 0 &&
      cache.size > 0 &&
      this.expectedRange === undefined &&
      isExponential(query);
    const known = longestRangeOf(rest.map(({ name }) => cache.get(name)));
    const chart = { ...query, longestRange: Math.max(known, this.expectedRange ?? 0) };
    const others = asks ? unknown.map(runIds) : [];
    const traces = await fetchTraces({ chart, sources: batch.map(runIds), others }, signal);
    if (asks) this.expectedRange = basisOf(traces)?.longestRange;
    batch.forEach(({ name, runs }, index) => {
      const own = traces.filter((trace) => trace.source === index);
      const smoothed = { basis: basisOf(own), loadedAtMs: performance.now() };
      // Deleted first, so that the sources that were refreshed longest ago stay at the front.
      cache.delete(name);
      cache.set(name, { key, revision: revisionKey(runs), traces: own, ...smoothed });
    });
  }

  /** The sources that were smoothed for another longest line. Empty until all have loaded. */
  private outdated(sources: readonly Source[], key: string): Map<Cached, number> {
    const loaded = sources.flatMap(({ name }) => this.cache.get(name) ?? []);
    const isComplete = loaded.length === sources.length && loaded.every((one) => one.key === key);
    return isComplete ? outdated(loaded, longestRangeOf(loaded)) : new Map();
  }

  private refreshWhenDue(sources: readonly Source[], key: string): void {
    clearTimeout(this.timer);
    const dueMs = [...this.outdated(sources, key).values()].reduce(
      (a, b) => Math.min(a, b),
      Infinity,
    );
    if (dueMs < Infinity)
      this.timer = setTimeout(() => this.resource.refresh(), dueMs - performance.now() + 1);
  }
}

function isExponential({ smoothing }: ChartQuery): boolean {
  return typeof smoothing === "object" && "weight" in smoothing && smoothing.weight > 0;
}
