/**
 * Typed requests to the server. An answer of the wrong shape is an error, so it never reaches the
 * rest of the page. URLs are relative, so the page works under any prefix or proxy.
 */
import { ConnectionError, UnexpectedAnswer } from "./errors";
import {
  type Download,
  type EncodedTraces,
  METHODS,
  type PackedMesh,
  type PlainText,
  type PrCurve,
  type Routes,
  type TextValue,
  type TraceHeader,
} from "./generated";
import { Semaphore } from "./Semaphore";
import { hasShape, type Shape, type Shapes } from "./shape";
import { decodeTraces, type Trace } from "./traces";
import { checkPageVersion } from "./version";

/** Defined by `bundle.cjs`. */
declare const API_SHAPES: Shapes;

export type DeepReadonly<T> = unknown extends T
  ? T
  : { readonly [K in keyof T]: DeepReadonly<T[K]> };

type Route = keyof Routes;
export type Params<R extends Route> = DeepReadonly<Routes[R]["request"]>;
type Answer<R extends Route> = Routes[R]["answer"];
type RouteAnswering<T> = { [R in Route]: Answer<R> extends T ? R : never }[Route];
type JsonRoute = Exclude<
  Route,
  RouteAnswering<Download | EncodedTraces> | "media/value" | "events"
>;

/**
 * A browser opens six connections to a host. A read of a hung file holds its connection until the
 * server's deadline, so media may use only three. The rest stay free for charts and live updates.
 */
const mediaReads = new Semaphore(3);
const MEDIA_READS: readonly Route[] = ["media/value", "media/histograms", "media/table"];

export function urlOf<R extends Route>(route: R, params: Params<R>): string {
  const fields = METHODS[route] === "GET" ? Object.entries(params) : [];
  const query = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  return fields.length > 0 ? `api/${route}?${query}` : `api/${route}`;
}

function disconnected(): never {
  throw new ConnectionError();
}

async function errorOf(response: Response): Promise<Error> {
  const status = `status ${response.status}`;
  if (response.status > 500) return new ConnectionError(status);
  // The server explains its errors in plain text. A proxy's HTML is not worth showing.
  const isPlain = response.headers.get("content-type")?.startsWith("text/plain");
  const text = isPlain ? await response.text().catch(disconnected) : "";
  return new Error(text.trim() || `the request failed with ${status}`);
}

async function send<R extends Route>(route: R, params: Params<R>, signal?: AbortSignal) {
  const post = { headers: { "content-type": "application/json" }, body: JSON.stringify(params) };
  const method = METHODS[route];
  const start = () =>
    fetch(urlOf(route, params), { method, signal, ...(method === "POST" && post) });
  const started = MEDIA_READS.includes(route) ? mediaReads.run(start) : start();
  const response = await started.catch(disconnected);
  if (route === "overview") checkPageVersion(response);
  if (!response.ok) throw await errorOf(response);
  return response;
}

function parseJson<T>(route: Route, text: string, shape: Shape): T {
  try {
    const value = JSON.parse(text);
    if (hasShape(value, shape, API_SHAPES.types)) return value;
  } catch {
    // Text that is not JSON is reported like JSON of the wrong shape.
  }
  throw new UnexpectedAnswer(route);
}

export async function fetchJson<R extends JsonRoute>(
  route: R,
  params: Params<R>,
  signal?: AbortSignal,
): Promise<Answer<R>> {
  const text = await (await send(route, params, signal)).text().catch(disconnected);
  return parseJson(route, text, API_SHAPES.answers[route] as Shape);
}

interface JsonValues {
  TextValue: TextValue;
  PlainText: PlainText;
  PrCurve: PrCurve;
  PackedMesh: PackedMesh;
}

/** One logged value that the server sends as JSON. */
export async function fetchValue<T extends keyof JsonValues>(
  type: T,
  params: Params<"media/value">,
  signal: AbortSignal,
): Promise<JsonValues[T]> {
  const text = await (await send("media/value", params, signal)).text().catch(disconnected);
  return parseJson("media/value", text, type);
}

export async function fetchTraces(params: Params<"chart">, signal: AbortSignal): Promise<Trace[]> {
  const bytes = await (await send("chart", params, signal)).arrayBuffer().catch(disconnected);
  try {
    return decodeTraces(bytes, (json) =>
      parseJson<TraceHeader[]>("chart", json, { array: "TraceHeader" }),
    );
  } catch {
    throw new UnexpectedAnswer("chart");
  }
}

/** A file whose content type starts with one of `types`. */
export async function fetchFile<R extends RouteAnswering<Download> | "media/value">(
  route: R,
  params: Params<R>,
  types: readonly string[],
  signal?: AbortSignal,
): Promise<Blob> {
  const file = await (await send(route, params, signal)).blob().catch(disconnected);
  if (types.some((type) => file.type.startsWith(type))) return file;
  throw new UnexpectedAnswer(route);
}
