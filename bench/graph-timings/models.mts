/** Run by `bench/graphs models`. It prints timings and asserts no limits. */
import { statSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { Board, type Page, program, run, test } from "../../tests/browser/harness";
import { chromium } from "../../tests/browser/harness/browsers";
import { median, milliseconds, printTable } from "./table.mjs";

const model = (name: string) => join(process.env.MODELS ?? "", name);

/**
 * Netron reports its use to other hosts. These flags leave the browser no way to reach one, and
 * they do not slow requests down as intercepting them would.
 */
const LOOPBACK_ONLY = [
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const { launchOptions } = chromium();
test.use({ launchOptions: { ...launchOptions, args: [...launchOptions.args, ...LOOPBACK_ONLY] } });

interface Viewer {
  serve(file: string): Promise<Board>;
  /** Selects the boxes of a drawing that is finished and shown. */
  boxes: string;
}

const BOARD: Viewer = {
  serve: (file) => Board.spawn(program("board"), [file, "--host=127.0.0.1", "--port=0"]),
  boxes: ".graph-canvas .node",
};

const NETRON: Viewer = {
  serve: (file) =>
    Board.spawn(process.env.NETRON ?? "netron", [file, "--host=127.0.0.1", "--port=0"]),
  boxes: "body.default .graph-node",
};

/** Runs in the page. Returns the time of the frame after the first that shows boxes. */
async function firstDrawing(boxes: string) {
  do {
    await new Promise(requestAnimationFrame);
    // Netron waits at a button for an error, or if its version is more than 180 days old.
    const question = document.querySelector<HTMLElement>("#message-button");
    if (question?.onclick && question.textContent !== "Cancel")
      throw new Error(document.querySelector("#message-text")?.textContent ?? "");
  } while (!document.querySelector(boxes));
  await new Promise(requestAnimationFrame);
  return { time: performance.now(), boxes: document.querySelectorAll(boxes).length };
}

/** Opens a file with a new server, in a new browser profile. */
async function visit(like: Page, viewer: Viewer, file: string) {
  const context = await like.context().browser()?.newContext();
  if (!context) throw new Error("there is no browser");
  // With this cookie Netron shows no consent screen.
  await context.addCookies([{ name: "consent", value: "1", domain: "127.0.0.1", path: "/" }]);
  const page = await context.newPage();
  await page.waitForTimeout(700);
  const server = await viewer.serve(file);
  try {
    await page.goto(server.url, { waitUntil: "commit" });
    return { ...(await page.evaluate(firstDrawing, viewer.boxes)), memory: server.peakMemory() };
  } finally {
    await context.close();
    await server.stop();
  }
}

type Visit = Awaited<ReturnType<typeof visit>>;
const medianOf = (visits: Visit[], key: keyof Visit) => median(visits.map((one) => one[key]));

test("the first drawing, beside Netron", async ({ page }) => {
  const rows = [];
  for (const [name, file, rounds] of [
    ["MiniLM", "minilm.onnx", 5],
    ["A transformer of 70 layers", "deep.onnx", 3],
  ] as const) {
    const [theirs, ours]: [Visit[], Visit[]] = [[], []];
    while (ours.length < rounds) {
      theirs.push(await visit(page, NETRON, model(file)));
      ours.push(await visit(page, BOARD, model(file)));
    }
    const cells = [theirs, ours].flatMap((visits) => [
      milliseconds(medianOf(visits, "time")),
      medianOf(visits, "boxes").toLocaleString("en"),
    ]);
    const ratio = medianOf(theirs, "time") / medianOf(ours, "time");
    rows.push([name, ...cells, `1/${ratio.toFixed(1)}`]);
  }
  printTable(["Model", "Netron", "Netron's boxes", "`board`", "`board`'s boxes", "Ratio"], rows);
});

test("the top level of 2 GB files", async ({ page }) => {
  const rows = [];
  for (const format of ["ONNX", "safetensors", "GGUF"]) {
    const file = model(`large.${format.toLowerCase()}`);
    const [commands, visits]: [number[], Visit[]] = [[], []];
    while (visits.length < 3) {
      const start = performance.now();
      await run("board", "graph", file, "-o", devNull);
      commands.push(performance.now() - start);
      visits.push(await visit(page, BOARD, file));
    }
    rows.push([
      `${format}, ${(statSync(file).size / 1e9).toFixed(1)} GB`,
      milliseconds(median(commands)),
      milliseconds(medianOf(visits, "time")),
      `${Math.round(medianOf(visits, "memory"))} MB`,
    ]);
  }
  printTable(
    ["File", "`board graph`", "First drawing in the page", "Peak memory of the server"],
    rows,
  );
});
