/** Run by `bench/graphs page`. It prints timings and asserts no limits. */
import { GraphPage } from "../../tests/browser/graph/view";
import { Board, expect, fixture, type Page, test } from "../../tests/browser/harness";
import { median, milliseconds, printTable, quantile } from "./table.mjs";

const LOGDIR = fixture("tf1-big-graph");
const STACK = "encoder/layer_[0-23]";
/** The scopes to open, in order. TensorBoard has no stacks, and our first view has `encoder` open. */
const SCOPES = [
  "encoder",
  STACK,
  "encoder/layer_3",
  "encoder/layer_3/attention",
  "gradients",
  "save",
  "Adam",
];
const ROUNDS = 3;
/** Between the two clicks of a person's quick double-click. */
const CLICK_GAP_MS = 100;

declare global {
  interface Window {
    /** The time of the frame after the first that has more than `count` nodes. */
    drawn(count: number): Promise<number>;
    nodeCount(): number;
    doubleClicked: number;
  }
}

/**
 * Runs in our page or TensorBoard's, before the page's script. TensorBoard draws inside a shadow
 * root.
 */
function watchNodes(): void {
  let scene: ParentNode = document;
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    if (this.localName === "tf-graph-scene") scene = root;
    return root;
  };
  addEventListener(
    "dblclick",
    () => {
      window.doubleClicked = performance.now();
    },
    true,
  );
  window.nodeCount = () => scene.querySelectorAll("g.node").length;
  window.drawn = async (count) => {
    do await new Promise(requestAnimationFrame);
    while (window.nodeCount() <= count);
    await new Promise(requestAnimationFrame);
    return performance.now();
  };
}

/** Opens `url` in a new profile, and then each scope. Returns the milliseconds that each step took. */
async function visit(
  like: Page,
  url: string,
  scopes: string[],
  open: (page: Page, id: string) => Promise<void>,
) {
  const context = await like.context().browser()?.newContext();
  if (!context) throw new Error("there is no browser");
  await context.addInitScript(watchNodes);
  const page = await context.newPage();
  await page.waitForTimeout(700);
  await page.goto(url, { waitUntil: "commit" });
  const times = new Map([["page", await page.evaluate(() => window.drawn(0))]]);
  for (const scope of scopes) {
    await page.waitForTimeout(700);
    const timed = page.evaluate(
      async () => (await window.drawn(window.nodeCount())) - window.doubleClicked,
    );
    await open(page, scope);
    times.set(scope, await timed);
  }
  await context.close();
  return times;
}

async function openOurs(page: Page, id: string, clickGapMs: number): Promise<void> {
  const graph = new GraphPage(page);
  await graph.press("Fit");
  await page.waitForTimeout(400);
  if (clickGapMs === 0) return graph.doubleClick(id);
  await page.mouse.click(...(await graph.point(id)));
  await page.waitForTimeout(clickGapMs);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

function openTheirs(page: Page, id: string): Promise<void> {
  return page.locator(`g.node[data-name="${id}"] > .nodeshape`).dispatchEvent("dblclick");
}

async function hasRead({ url }: Board): Promise<void> {
  const runs = async () => (await fetch(`${url}data/runs`)).text();
  await expect.poll(runs).toContain('"."');
}

test("opening the page, and scopes", async ({ page, serve }) => {
  type Visits = Map<string, number>[];
  const [paced, instant, theirs]: [Visits, Visits, Visits] = [[], [], []];
  const visitOurs = async (clickGapMs: number) => {
    // A new server each time, so that nothing has been built or laid out before.
    const board = await serve(LOGDIR);
    await hasRead(board);
    const open = (tab: Page, id: string) => openOurs(tab, id, clickGapMs);
    return visit(page, board.url, SCOPES.slice(1), open).finally(() => board.stop());
  };
  while (paced.length < ROUNDS) {
    paced.push(await visitOurs(CLICK_GAP_MS));
    instant.push(await visitOurs(0));
  }
  const flags = ["--host=127.0.0.1", "--port=0", "--load_fast=true", `--logdir=${LOGDIR}`];
  const peer = await Board.spawn(process.env.TENSORBOARD ?? "tensorboard", flags);
  try {
    await hasRead(peer);
    const scopes = SCOPES.filter((scope) => scope !== STACK);
    while (theirs.length < ROUNDS)
      theirs.push(await visit(page, `${peer.url}#graphs`, scopes, openTheirs));
  } finally {
    await peer.stop();
  }
  const rows = ["page", ...SCOPES].map((step) => [
    step === "page" ? "Opening the page" : `Expanding \`${step}\``,
    ...[theirs, paced, instant].map((visits) =>
      milliseconds(median(visits.map((times) => times.get(step) ?? Number.NaN))),
    ),
  ]);
  const gaps = [`\`board\`, clicks ${CLICK_GAP_MS} ms apart`, "`board`, both clicks at once"];
  printTable(["Action, timed until the graph is drawn", "TensorBoard", ...gaps], rows);
});

/** Runs in the page. Drags the canvas a step on each frame, and returns the time between frames. */
async function dragFrames(canvas: HTMLElement): Promise<number[]> {
  const send = (type: string, y: number) =>
    canvas.dispatchEvent(
      new PointerEvent(type, { pointerId: 1, buttons: 1, clientX: 600, clientY: y }),
    );
  const times: number[] = [];
  send("pointerdown", 500);
  while (times.length < 240) {
    send("pointermove", 500 - 12 * Math.min(times.length, 240 - times.length));
    times.push(await new Promise(requestAnimationFrame));
  }
  send("pointerup", 500);
  return times.slice(1).map((time, index) => time - (times[index] ?? 0));
}

test("panning with everything open", async ({ page, open }) => {
  await open(LOGDIR, "open-all=1&node=encoder/layer_3/attention/Softmax");
  const graph = new GraphPage(page);
  await graph.box("encoder/layer_3/attention/Softmax");
  await graph.canvas.focus();
  for (const zoom of ["100%", "27%", "fitted"]) {
    if (zoom === "27%") for (const key of "-----") await page.keyboard.press(key);
    if (zoom === "fitted") await graph.press("Fit");
    await page.waitForTimeout(1500);
    const frames = await graph.canvas.evaluate(dragFrames);
    const [usual, slow] = [0.5, 0.95].map((share) => quantile(frames, share).toFixed(1));
    console.log(
      `${(await graph.ids()).length} nodes, ${zoom}: ${usual} ms a frame, 95% within ${slow} ms`,
    );
  }
});
