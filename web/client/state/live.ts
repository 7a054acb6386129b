/**
 * Keeps the overview up to date. Server-sent events say when to request the changes. Until an event
 * arrives, which may never happen behind a buffering proxy, the page polls.
 */
import { fetchJson } from "../api/client";
import { ConnectionError } from "../api/errors";
import type { ServerEvent } from "../api/generated";
import { connected, overviewError } from "./connection";
import { applyUpdate } from "./overview";
import { Resource } from "./Resource";
import { immediately } from "./scheduling";

const POLL_MS = 1000;
/** The minimum time between two requests, so that a busy run cannot flood the page. */
const MIN_INTERVAL_MS = 50;
/** The server sends an event every five seconds. After a longer silence the page polls. */
const SILENCE_MS = 12_000;
const TIMEOUT_MS = 15_000;

let cursor = "";
let stream: EventSource | undefined;
let lastEventAt = Number.NEGATIVE_INFINITY;
let releaseStream: (() => void) | undefined;

/** Tabs share one stream, since a browser allows only six connections to a host. */
const scope = `scopeboard ${location.pathname}`;
const otherTabs = new BroadcastChannel(scope);

const overview = new Resource<void>({ schedule: immediately, pauseMs: () => MIN_INTERVAL_MS });

const awaitingOverview: (() => void)[] = [];

/** Resolves once the page shows what the server holds now, or has failed to learn it. */
export function refreshOverview(): Promise<void> {
  return new Promise((resolve) => {
    awaitingOverview.push(resolve);
    overview.refresh();
  });
}

async function loadOverview(): Promise<void> {
  const awaiting = awaitingOverview.splice(0);
  try {
    const update = await fetchJson("overview", { since: cursor }, AbortSignal.timeout(TIMEOUT_MS));
    applyUpdate(update);
    cursor = update.cursor;
    overviewError.value = null;
  } catch (error) {
    // Whatever answered may not know this cursor, so the next request asks for every run.
    if (!(error instanceof ConnectionError)) cursor = "";
    overviewError.value = error as Error;
    throw error;
  } finally {
    for (const resolve of awaiting) resolve();
  }
}

type StreamEvent = ServerEvent | "broken";

function onStreamEvent(event: StreamEvent): void {
  lastEventAt = event === "broken" ? Number.NEGATIVE_INFINITY : performance.now();
  if (event !== "alive" && !document.hidden) overview.refresh();
}

/** Keeps the event stream open until it fails or the tab is hidden. */
function listen(): Promise<void> {
  const broadcast = (event: StreamEvent) => {
    onStreamEvent(event);
    otherTabs.postMessage(event);
  };
  return new Promise((resolve) => {
    stream = new EventSource("api/events");
    releaseStream = () => {
      stream?.close();
      stream = releaseStream = undefined;
      resolve();
    };
    stream.onmessage = (event) => broadcast(event.data);
    stream.onerror = () => {
      releaseStream?.();
      broadcast("broken");
    };
  });
}

function tick(): void {
  if (document.hidden) return;
  const streaming = performance.now() - lastEventAt < SILENCE_MS;
  if (!streaming || !connected.peek()) overview.refresh();
  if (stream || !connected.peek()) return;
  // Locks exist only on https and localhost. Elsewhere a tab opens the stream if no other tab
  // relays events.
  if (navigator.locks) {
    navigator.locks
      .request(scope, { ifAvailable: true }, (lock) => lock && listen())
      .catch(() => (streaming ? undefined : listen()));
  } else if (!streaming) void listen();
}

export function startLiveUpdates(): void {
  otherTabs.onmessage = (event) => onStreamEvent(event.data);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) overview.refresh();
    else releaseStream?.();
    tick();
  });
  addEventListener("pagehide", () => {
    if (stream) otherTabs.postMessage("broken");
    releaseStream?.();
  });
  overview.request({ key: "overview", load: loadOverview });
  setInterval(tick, POLL_MS);
  setTimeout(tick, 200);
}
