/** Requests to `board`. Addresses are relative, so the page works under any prefix or proxy. */

/** The server answered, and said why it cannot do this. */
export class Refusal extends Error {}

/** Fetches `api/PATH`, as a POST of JSON if there is a body. */
export async function request(path: string, body?: unknown, signal?: AbortSignal) {
  const post = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, {
    ...(body === undefined ? {} : post),
    signal: signal ?? null,
  });
  // These come from a proxy, when it is the server that is missing.
  if (response.status > 500) throw new Error(response.statusText);
  if (!response.ok) throw new Refusal((await response.text()) || response.statusText);
  return response;
}

export async function requestJson<T>(path: string, body?: unknown, signal?: AbortSignal) {
  return (await (await request(path, body, signal)).json()) as T;
}

/** Leaves two of the browser's six connections to the event stream and the overview. */
const CONNECTIONS = 4;
export const RETRY_MS = 1000;

/** The first request goes alone, so that the first card is drawn as soon as can be. */
let free = 1;
let opened = false;
const waiting: (() => void)[] = [];

function release(): void {
  const next = waiting.shift();
  if (next) next();
  else free++;
}

/** Holds `work` back until a connection is free for it. */
export async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (free > 0) free--;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    for (let left = opened ? 1 : CONNECTIONS; left > 0; left--) release();
    opened = true;
  }
}
