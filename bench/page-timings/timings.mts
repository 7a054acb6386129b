/** Run by `bench/page`. It prints timings and asserts no limits. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Board, expect, Log, type Page, test, values } from "../../tests/browser/harness";
import { Chart } from "../../tests/browser/harness/chart";
import { timeToFirstCurve } from "./film.mjs";

const workload = (name: string) => join(process.env.WORKLOADS ?? "", name);
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

function report(what: string, samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const median = sorted[sorted.length >> 1] ?? Number.NaN;
  const range = `${sorted[0]?.toFixed(0)} to ${sorted.at(-1)?.toFixed(0)}`;
  console.log(`${what}: ${median.toFixed(1)} ms (median of ${sorted.length}, ${range})`);
  return median;
}

async function repeat(times: number, measure: () => Promise<number>): Promise<number[]> {
  const samples = [];
  while (samples.length < times) samples.push(await measure());
  return samples;
}

/** Waits until a server, ours or TensorBoard's, has read the last point of every run. */
async function loaded(server: Board, logdir: string): Promise<Board> {
  const { runs } = JSON.parse(readFileSync(join(logdir, "workload.json"), "utf8"));
  const done = async () => {
    const response = await fetch(`${server.url}data/plugin/scalars/tags`);
    return (await response.text()).split('"zz/done"').length - 1;
  };
  await expect.poll(done, { timeout: 120_000, intervals: [1000] }).toBe(runs);
  return server;
}

/** Runs `use` in a new browser profile with an empty cache. */
async function fresh<T>(like: Page, use: (page: Page) => Promise<T>): Promise<T> {
  const context = await like.context().browser()?.newContext();
  if (!context) throw new Error("there is no browser");
  const page = await context.newPage();
  await pause(700);
  return use(page).finally(() => context.close());
}

for (const name of ["long", "wide", "sweep"]) {
  const logdir = workload(name);
  const ours = (page: Page, { url }: Board) =>
    timeToFirstCurve(page, ".u-over", () => page.goto(url, { waitUntil: "commit" }));

  test(`first curve, ${name}`, async ({ page, serve }) => {
    const board = await loaded(await serve(logdir), logdir);
    const mine = report("board", await repeat(5, () => fresh(page, (tab) => ours(tab, board))));
    await board.stop();

    const flags = ["--host=127.0.0.1", "--port=0", "--load_fast=true", `--logdir=${logdir}`];
    const peer = await Board.spawn(process.env.TENSORBOARD ?? "tensorboard", flags);
    const theirs = (tab: Page) =>
      timeToFirstCurve(tab, "scalar-card .series-view", async () => {
        await tab.goto(peer.url, { waitUntil: "commit" });
        // With over 500 runs TensorBoard selects none, so select one to get a curve.
        if (name === "sweep")
          await tab.locator("runs-data-table tb-data-table-content-row input").first().check();
      });
    try {
      await loaded(peer, logdir);
      const other = report(
        "TensorBoard",
        await repeat(name === "sweep" ? 1 : 3, () => fresh(page, theirs)),
      );
      console.log(`ratio: 1/${(other / mine).toFixed(1)}`);
    } finally {
      await peer.stop();
    }
  });

  test(`slow link, ${name}`, async ({ page, serve }) => {
    const board = await loaded(await serve(logdir), logdir);
    const throttled = async (tab: Page) => {
      const session = await tab.context().newCDPSession(tab);
      const link = { latency: 100, downloadThroughput: 5e6 / 8, uploadThroughput: 5e6 / 8 };
      await session.send("Network.enable");
      await session.send("Network.emulateNetworkConditions", { offline: false, ...link });
      return ours(tab, board);
    };
    report("first curve at 100 ms and 5 Mbit/s", await repeat(3, () => fresh(page, throttled)));
  });

  test(`blocking, ${name}`, async ({ page, serve }) => {
    await page.goto((await loaded(await serve(logdir), logdir)).url);
    const chart = await new Chart(page, "layer000/m0001").drawn();
    await pause(4000);
    const slider = await page.getByRole("slider").boundingBox();
    if (!slider) throw new Error("there is no slider");
    const gestures: Record<string, (tick: number) => Promise<unknown>> = {
      hovering: (tick) => chart.point((tick % 30) / 30, (tick % 7) / 7),
      smoothing: async (tick) => {
        await page.mouse.move(slider.x + (slider.width * (1 + (tick % 19))) / 20, slider.y + 5);
        await (tick === 0 ? page.mouse.down() : tick === 59 && page.mouse.up());
      },
      scrolling: async (tick) => {
        await page.mouse.move(tick < 45 ? 800 : 100, 500);
        await page.mouse.wheel(0, tick % 20 < 14 ? 250 : -400);
      },
    };
    for (const [gesture, move] of Object.entries(gestures)) {
      const tasks = await page.evaluateHandle(() => {
        const durations: number[] = [];
        new PerformanceObserver((list) =>
          durations.push(...list.getEntries().map((task) => task.duration)),
        ).observe({ type: "longtask" });
        return durations;
      });
      for (let tick = 0; tick < 60; tick++) await Promise.all([move(tick), pause(40)]);
      await pause(3000);
      const longest = Math.max(0, ...(await tasks.jsonValue()));
      console.log(`longest task while ${gesture}: ${longest || "under 50"} ms`);
    }
  });
}

test("runs tab", async ({ page, serve }) => {
  const board = await serve(workload("settings"));
  const isLoaded = async () => !(await (await fetch(`${board.url}api/overview`)).json()).loading;
  await expect.poll(isLoaded, { timeout: 120_000, intervals: [1000] }).toBe(true);
  const open = async (tab: Page) => {
    await tab.goto(board.url);
    await tab.locator(".u-over").first().waitFor();
    await pause(3000);
    return tab.evaluate(async () => {
      const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
      const start = performance.now();
      location.hash = "view=runs";
      while (!document.querySelector(".grid-box tbody tr") || !document.querySelector("circle.row"))
        await frame();
      await frame();
      await frame();
      return performance.now() - start;
    });
  };
  report("the first time", [await fresh(page, open)]);
  report("later", await repeat(3, () => fresh(page, open)));
});

test("chart query", async ({ serve }) => {
  const { url } = await loaded(await serve(workload("long")), workload("long"));
  for (const smoothing of [{ weight: 0.6 }, { window: 1000 }]) {
    const body = JSON.stringify({
      chart: { tags: ["train/loss"], columns: 1200, smoothing },
      sources: [["run0000"]],
    });
    const query = async (encoding: string) => {
      const start = performance.now();
      const response = await fetch(`${url}api/chart`, {
        method: "POST",
        headers: { "content-type": "application/json", "accept-encoding": encoding },
        body,
      });
      expect((await response.arrayBuffer()).byteLength).toBeGreaterThan(1200 * 16);
      return performance.now() - start;
    };
    for (const encoding of ["identity", "gzip"]) {
      const what = `a million points over HTTP, ${JSON.stringify(smoothing)}, ${encoding}`;
      report(what, await repeat(51, () => query(encoding)));
    }
  }
});

test("live point and size", async ({ page, open, logdir }) => {
  const log = new Log(logdir);
  for (let tag = 0; tag < 9; tag++) log.curve(`m${tag}`, values(10_000, Math.sin));
  log.flush();
  await open(logdir);
  const chart = await new Chart(page, "m8").drawn();
  const sizes = await page.evaluate(() =>
    performance
      .getEntries()
      .filter(({ name }) => !name.includes("/api/"))
      .map((entry) => (entry as PerformanceResourceTiming).encodedBodySize ?? 0),
  );
  console.log(
    `page, compressed: ${(sizes.reduce((sum, size) => sum + size) / 1000).toFixed(1)} kB`,
  );

  let step = 10_000;
  const latency = async () => {
    await pause(300);
    // Times the last chart on screen, from the copy of its new bitmap to the end of that frame.
    const watch = await chart.card
      .locator("canvas")
      .evaluateHandle((canvas: HTMLCanvasElement) => ({
        painted: new Promise<number>((resolve) => {
          const context = canvas.getContext("2d") as CanvasRenderingContext2D;
          context.drawImage = (...args: unknown[]) => {
            Reflect.apply(CanvasRenderingContext2D.prototype.drawImage, context, args);
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
          };
        }),
      }));
    for (let tag = 0; tag < 9; tag++) log.curve(`m${tag}`, [0], step);
    step++;
    const start = Date.now();
    log.flush();
    return (await watch.evaluate(({ painted }) => painted)) - start;
  };
  await pause(1500);
  report("from a flush until nine charts are painted", await repeat(21, latency));
});

/** Runs in the page. Moves a card's slider to each position, out of order, and times each image. */
async function visitEveryPosition(card: HTMLElement): Promise<Record<string, number>> {
  const slider = card.querySelector("input") as HTMLInputElement;
  const image = card.querySelector("img") as HTMLImageElement;
  const [stops, times] = [Number(slider.max) + 1, {} as Record<string, number>];
  for (let turn = 0; turn < stops; turn++) {
    const start = performance.now();
    slider.valueAsNumber = (turn * 7919) % stops;
    slider.dispatchEvent(new Event("input"));
    await new Promise((resolve) => image.addEventListener("load", resolve, { once: true }));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times[image.src] = performance.now() - start;
  }
  return times;
}

test("media", async ({ page, serve }) => {
  const board = await loaded(await serve(workload("media")), workload("media"));
  await page.goto(`${board.url}#tags=samples`);
  await expect(page.locator("img")).toHaveCount(4);
  await pause(1000);
  const cards = await page.getByRole("article").all();
  const visits = await Promise.all(cards.map((card) => card.evaluate(visitEveryPosition)));
  console.log(`distinct images of each tag: ${visits.map((times) => Object.keys(times).length)}`);
  report("from four sliders at once to their painted images", visits.flatMap(Object.values));
  for (const picture of ["bands=0", "bands=1"]) {
    await page.goto(`${board.url}#tags=weights&${picture}`);
    await expect(page.getByText("of 1,250 steps")).toHaveCount(8);
    await pause(1000);
  }
  console.log(`the server's peak memory: ${board.peakMemory().toFixed(1)} MB`);
});
