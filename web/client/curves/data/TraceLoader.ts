/** Loads one chart's traces in batches, and requests again only the runs that changed. */
import { fetchTraces } from "../../api/client";
import type { Trace } from "../../api/traces";
import type { Source } from "../../runs/groups";
import { revisionKey } from "../../state/overview";
import { Resource } from "../../state/Resource";
import { type ChartQuery, runNames } from "./query";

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

/** Rounded, so that a small change of width or one more run does not fetch everything again. */
function columnsFor(width: number, lines: number): number {
  const crowding = 2 ** Math.max(0, Math.ceil(Math.log2(lines / FULL_DETAIL_LINES)));
  return Math.max(MIN_COLUMNS, Math.round((Math.ceil(width / 64) * 64) / crowding));
}

export class TraceLoader {
  private readonly resource = new Resource<Loaded | undefined>({ pauseMs: () => 0 });
  readonly result = this.resource.result;
  /** For each source, its traces, and the query and revisions that they were loaded for. */
  private readonly cache = new Map<string, { key: string; revision: string; traces: Trace[] }>();

  /** Does not cancel the running request, so that the chart follows a slider while it is dragged. */
  request(query: ChartQuery, sources: readonly Source[], width: number): void {
    const columns = columnsFor(width, sources.length * query.tags.length);
    this.resource.request({
      key: "",
      load: (signal) => this.loadBatch({ ...query, columns }, sources, signal),
    });
  }

  close(): void {
    this.resource.request(null);
  }

  private async loadBatch(
    chart: ChartQuery & { columns: number },
    sources: readonly Source[],
    signal: AbortSignal,
  ): Promise<Loaded | undefined> {
    const { cache } = this;
    const key = JSON.stringify(chart);
    const missing = sources.filter(({ name }) => cache.get(name)?.key !== key);
    const byName = new Map(sources.map((source) => [source.name, source]));
    const changed = [...cache].flatMap(([name, cached]) => {
      const source = byName.get(name);
      return source && cached.key === key && cached.revision !== revisionKey(source.runs)
        ? [source]
        : [];
    });
    const batch = [...missing, ...changed].slice(0, cache.size === 0 ? FIRST_BATCH : BATCH);
    if (batch.length > 0) {
      const traces = await fetchTraces({ chart, sources: batch.map(runNames) }, signal);
      batch.forEach((source, index) => {
        const own = traces.filter((trace) => trace.source === index);
        // Deleted first, so that the sources that were refreshed longest ago stay at the front.
        cache.delete(source.name);
        cache.set(source.name, { key, revision: revisionKey(source.runs), traces: own });
      });
    }
    if (batch.length < missing.length + changed.length) this.resource.refresh();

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
}
