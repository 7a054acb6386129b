/**
 * Keeps the overview current. A stream of server-sent events says when to ask for what changed.
 * Until the stream has spoken, as behind a proxy that holds it back, the page polls instead.
 */
import { signal } from "@preact/signals";
import { requestJson } from "./api";
import { applyUpdate, type Update } from "./overview";

const POLL_MS = 1000;
/** The least time between two requests, so that a busy run cannot flood the page. */
const PACE_MS = 50;
/** The server speaks every five seconds. A stream that is silent for longer is not trusted. */
const SILENCE_MS = 12_000;
const TIMEOUT_MS = 15_000;

/** False while the server does not answer. */
export const connected = signal(true);

let cursor = "";
let wanted = false;
let refreshing = false;
let stream: EventSource | undefined;
let heardAt = Number.NEGATIVE_INFINITY;
let releaseStream: (() => void) | undefined;

/** Tabs share one stream, since a browser allows only six connections to a host. */
const scope = `scopeboard ${location.pathname}`;
const otherTabs = new BroadcastChannel(scope);

async function refresh(): Promise<void> {
  wanted = true;
  if (refreshing) return;
  refreshing = true;
  while (wanted) {
    wanted = false;
    const update = await requestJson<Update>(
      `overview?since=${cursor}`,
      undefined,
      AbortSignal.timeout(TIMEOUT_MS),
    ).catch(() => undefined);
    connected.value = update !== undefined;
    if (update) {
      cursor = update.cursor;
      applyUpdate(update);
    }
    await new Promise((resolve) => setTimeout(resolve, PACE_MS));
  }
  refreshing = false;
}

type News = "changed" | "alive" | "broken";

function hear(news: News): void {
  heardAt = news === "broken" ? Number.NEGATIVE_INFINITY : performance.now();
  if (news !== "alive" && !document.hidden) void refresh();
}

/** Holds the stream until it breaks or the tab is hidden. */
function listen(): Promise<void> {
  const tell = (news: News) => {
    hear(news);
    otherTabs.postMessage(news);
  };
  return new Promise((resolve) => {
    stream = new EventSource("api/events");
    releaseStream = () => {
      stream?.close();
      stream = releaseStream = undefined;
      resolve();
    };
    stream.onmessage = (event) => tell(event.data);
    stream.onerror = () => {
      releaseStream?.();
      tell("broken");
    };
  });
}

function tick(): void {
  if (document.hidden) return;
  const streaming = performance.now() - heardAt < SILENCE_MS;
  if (!streaming || !connected.peek()) void refresh();
  if (stream || !connected.peek()) return;
  // Locks exist only on https and localhost. Elsewhere a tab listens when no other is heard.
  if (navigator.locks) {
    navigator.locks
      .request(scope, { ifAvailable: true }, (lock) => lock && listen())
      .catch(() => (streaming ? undefined : listen()));
  } else if (!streaming) void listen();
}

export function followServer(): void {
  otherTabs.onmessage = (event) => hear(event.data);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) void refresh();
    else releaseStream?.();
    tick();
  });
  addEventListener("pagehide", () => {
    if (stream) otherTabs.postMessage("broken");
    releaseStream?.();
  });
  void refresh();
  setInterval(tick, POLL_MS);
  setTimeout(tick, 200);
}
