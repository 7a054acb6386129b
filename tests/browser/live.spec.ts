import { cpSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, fixture, Log, test, values } from "./harness";
import { Chart, colorOf } from "./harness/chart";

const falling = (length: number) => values(length, (step) => 1 / (step + 1));

test("a log with a graph and no scalars opens on the graph", async ({ page, open }) => {
  await open(fixture("torch-resnet18-graph"));
  await expect(page.getByRole("button", { name: "Graph", exact: true })).toHaveAttribute(
    "aria-current",
    "page",
  );
  await page.getByRole("button", { name: "Curves" }).click();
  await expect(page.getByText("No curves yet")).toBeVisible();
});

test("TensorFlow's and Lightning's curves are drawn", async ({ page, open }) => {
  await open(fixture("tf1-mnist-cnn"), "tags=accuracy");
  const title = await page.getByRole("article").first().getAttribute("aria-label");
  for (const name of ["train", "test"])
    await new Chart(page, title ?? "").drawn(await colorOf(page, name));
  await open(fixture("lightning"), "tags=^epoch");
  await new Chart(page, "epoch").drawn(await colorOf(page, "version_1"));
});

test("the figures of each layer come after the loss", async ({ page, open, logdir }) => {
  new Log(logdir).curve("grad_norm/fc", falling(3)).curve("train/loss", falling(3)).flush();
  await open(logdir);
  await expect(page.getByRole("article").first()).toHaveAttribute("aria-label", "train/loss");
  await expect(page.getByRole("article")).toHaveCount(2);
});

test("the curve grows, keeps the zoom, and only its run is fetched", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "done")).curve("loss", [0.5, 0.5]).flush();
  const log = new Log(join(logdir, "going"), 1.8e9).curve("loss", falling(50)).flush();
  await open(logdir, "smooth=0");
  const color = await colorOf(page, "going");
  const chart = await new Chart(page, "loss").drawn(color);
  const request = page.waitForRequest(/api\/chart/);
  log.curve("loss", falling(51), 50).flush();
  expect((await request).postDataJSON().sources).toEqual([["going"]]);
  await expect.poll(async () => (await chart.labels("x")).at(-1)).toBe("100");

  await page.evaluate(() => location.replace("#smooth=0&axes=90:110::::loss"));
  const reach = () => chart.reach("right", { color });
  await expect.poll(reach).toBeCloseTo(0.5, 1);
  log.curve("loss", falling(100), 101).flush();
  await expect.poll(reach).toBeGreaterThan(0.99);
  expect((await chart.labels("x")).at(-1)).toBe("110");

  rmSync(join(logdir, "done"), { recursive: true });
  await expect(page.getByText("1 run", { exact: true })).toBeVisible();
  expect(await colorOf(page, "going")).toBe(color);
});

test("the page polls when the event stream is blocked", async ({ page, open, logdir }) => {
  await page.route("**/api/events", () => {});
  const log = new Log(logdir).curve("loss", [3]).flush();
  await open(logdir);
  await expect(page.getByTitle("Last value")).toHaveText("3");
  log.curve("loss", [2], 1).flush();
  await expect(page.getByTitle("Last value")).toHaveText("2");
});

test("ten tabs stay live when any of them closes", async ({ context, serve, logdir }) => {
  const log = new Log(logdir).curve("loss", [3]).flush();
  const { url } = await serve(logdir);
  for (let tab = 0; tab < 10; tab++) await (await context.newPage()).goto(url);
  for (const [step, value] of [2, 1].entries()) {
    log.curve("loss", [value], step + 1).flush();
    for (const page of context.pages())
      await expect(page.getByTitle("Last value")).toHaveText(`${value}`);
    await context.pages()[0]?.close();
  }
});

test("the page reports a stopped server, and recovers @firefox", async ({
  page,
  open,
  serve,
  logdir,
  allowErrors,
}) => {
  allowErrors(/net::ERR_/);
  const log = new Log(logdir).curve("loss", [3, 2]).flush();
  const board = await open(logdir);
  const chart = await new Chart(page, "loss").drawn();
  await board.stop();
  await expect(page.getByRole("alert")).toContainText("not answering");
  await chart.drawn();
  log.curve("loss", [1], 2).flush();
  await serve(logdir, `--port=${new URL(board.url).port}`);
  await expect(page.getByTitle("Last value")).toHaveText("1");
  await expect(page.getByRole("alert")).toBeHidden();
});

test("damaged files and stale runs are shown", async ({ page, open, logdir }) => {
  const logs = join(logdir, "logs");
  cpSync(fixture("flipped-byte/in-value"), join(logs, "hit"), { recursive: true });
  const { path } = new Log(join(logs, "away")).curve("other", [1, 2]).flush();
  await open(logs);
  await page.getByRole("button", { name: "1 problem" }).click();
  await expect(page.getByRole("dialog")).toContainText(
    /hit.events\.out.*damaged bytes at offset \d+/,
  );

  // A link to a name that is too long gives an I/O error, as a lost mount does.
  symlinkSync("x".repeat(300), join(logdir, "link"));
  renameSync(join(logdir, "link"), path);
  await expect(page.locator(".run-row", { hasText: "away" })).toContainText("stale");
  await expect(page.getByRole("dialog")).toContainText("1 stale run");
  await new Chart(page, "other").drawn();
});

test("a logdir with no run yet is shown as loading", async ({ page, open, logdir }) => {
  await page.route("**/api/overview*", async (route) => {
    const json = await (await route.fetch()).json();
    await route.fulfill({ json: { ...json, loading: { done: 0, total: 4 } } });
  });
  await open(logdir);
  await expect(page.getByText("Reading logs…")).toBeVisible();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("loading progress is shown until it ends", async ({ page, open }) => {
  // A log that is small enough for a test loads too fast, so the server's answer is changed.
  let loading = true;
  await page.route("**/api/events", () => {});
  await page.route("**/api/overview*", async (route) => {
    const json = await (await route.fetch()).json();
    await route.fulfill({ json: loading ? { ...json, loading: { done: 1, total: 4 } } : json });
  });
  await open(fixture("tf1-linear"));
  await expect(page.getByText("Loading 25%")).toBeVisible();
  await new Chart(page, "loss").drawn();
  loading = false;
  await expect(page.getByRole("progressbar")).toBeHidden();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
