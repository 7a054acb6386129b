import { cpSync } from "node:fs";
import { join } from "node:path";
import { fixture, Log, model, type Page } from "../harness";
import { histogram, images, numbers, png, text } from "../media/values";

/**
 * Writes the runs `a` and `b`, with a graph and a tag of most kinds, and the run `layers`, with a
 * family of tags. Returns the log of `b`.
 */
export function writeRuns(logdir: string): Log {
  const write = (name: string, rate: number) =>
    new Log(join(logdir, name))
      .graph(["x", "Placeholder"], ["one/y", "Relu", "x"], ["two/y", "Relu", "one/y"])
      .curve("loss", [4, rate])
      .curve("one/norm", [1, 2])
      .value("config", 0, text(JSON.stringify({ rate })))
      .value("digit", 0, images(png(7)))
      .value("weights", 0, histogram([0, 1, 2], [1, 2, 3]))
      .value("pr", 0, numbers("pr_curves", Array(6).fill([1, 0.5]), 2))
      .flush();
  const layers = new Log(join(logdir, "layers"));
  for (const layer of ["stem", "body", "head"]) layers.curve(`grad_norm/${layer}.weight`, [1, 1]);
  layers.flush();
  write("a", 2);
  cpSync(model("st_a/model.safetensors"), join(logdir, "a/model.safetensors"));
  return write("b", 3);
}

/** Adds a run that has a layout of custom charts and an audio clip. */
export function addTorchRun(logdir: string): void {
  cpSync(fixture("torch-writer/run"), join(logdir, "torch"), { recursive: true });
}

export interface FakeAnswer {
  status?: number;
  contentType?: string;
  body?: string;
  json?: unknown;
}

/** Answers a route in place of the server, until the returned function is called. */
export async function fakeRoute(page: Page, route: string, answer: FakeAnswer) {
  let active = true;
  await page.route(
    ({ pathname }) => pathname === `/api/${route}`,
    (request) => (active ? request.fulfill(answer) : request.fallback()),
  );
  return () => {
    active = false;
  };
}
