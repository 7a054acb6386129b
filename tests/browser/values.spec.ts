/** The numbers that a chart shows, and what it says when its x axis does not work. */
import { join } from "node:path";
import { download, expect, fault, Log, type Page, run, test, values } from "./harness";
import { Chart } from "./harness/chart";

const wave = (length: number) => values(length, (step) => Math.fround(2 + Math.sin(0.37 * step)));

/** The last smoothed value of `points`, which are `stride` steps apart, by the manual's formula. */
function smoothed(points: number[], longestRange: number, stride = 1): number {
  const decay = 0.6 ** Math.min(1, stride / (longestRange / 1000));
  const weights = points.map((_, index) => decay ** (points.length - 1 - index));
  const sum = (list: number[]) => list.reduce((a, b) => a + b);
  return sum(points.map((value, index) => value * (weights[index] ?? 0))) / sum(weights);
}

/** The sources of each request for a chart from now on. */
function recordRequests(page: Page): string[][] {
  const requests: string[][] = [];
  page.on("request", (request) => {
    if (request.url().endsWith("api/chart")) requests.push(request.postDataJSON().sources.flat());
  });
  return requests;
}

test("a group reads as its mean and deviation, on any axis and with any smoothing", async ({
  page,
  open,
}) => {
  const board = await open(fault("three-seeds"));
  for (const view of ["smooth=0", "smooth=0.9", "window=100&logy=1"]) {
    await page.goto(`${board.url}#group=regex:(ppo|td3)&${view}`);
    for (const [tag, value] of [
      ["reward", "34.015 ± 2.803"],
      ["err", "0.66667 ± 0.57735"],
    ] as const) {
      const chart = await new Chart(page, tag).drawn();
      await expect
        .poll(async () => (await chart.read(0.5)).find(({ name }) => name === "td3"))
        .toMatchObject({ step: "250", value });
    }
  }
});

test("lines of every batch are smoothed for the longest line, as it grows and when it goes", async ({
  page,
  open,
  logdir,
}) => {
  for (let index = 0; index < 300; index++)
    new Log(join(logdir, `run${index}`)).curve("y", wave(41)).flush();
  const long = new Log(join(logdir, "z")).curve("y", [2, 2], 0, 4000).flush();
  await open(logdir, "axes=0:40::::y");
  const chart = await new Chart(page, "y").drawn();
  const expectRange = (range: number) =>
    expect
      .poll(async () => (await chart.read(1))[0]?.smoothed, { timeout: 20_000 })
      .toBe(String(+smoothed(wave(41), range).toPrecision(5)));
  await expectRange(4000);
  long.curve("y", [2], 8000).flush();
  await expectRange(8000);
  long.curve("y", [2], 8040).flush();
  await expectRange(8040);
  await page.getByLabel("Search runs").fill("run");
  await expectRange(40);
});

test("a growing run reloads no line whose points are further apart than the smoothing's unit", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "dense")).curve("y", wave(100)).flush();
  new Log(join(logdir, "sparse")).curve("y", wave(100), 0, 10).flush();
  const live = new Log(join(logdir, "live")).curve("y", wave(2001)).flush();
  await open(logdir);
  const chart = await new Chart(page, "y").drawn();
  await expect(chart.legend).toHaveCount(3);
  const requests = recordRequests(page);
  live.curve("y", [2], 3000).flush();
  await expect.poll(() => requests.at(-1)).toEqual(["dense"]);
  expect(requests.flat()).not.toContain("sparse");
});

test("a downloaded figure fits y as the screen does", async ({ page, open }) => {
  await open(fault("sparse-validation"), "tags=val&smooth=0&logy=1&axes=260:749::::val/loss");
  const chart = await new Chart(page, "val/loss").drawn();
  await expect(chart.card.getByRole("application")).toHaveAccessibleName(
    /y from 0.603\d* to 1.412/,
  );
  await chart.press("Download");
  const { bytes } = await download(page.getByRole("button", { name: "SVG" }));
  const flags = ["--tag=val/loss", "--log-y", "--x-limits=260:749"];
  expect(String(bytes)).toBe(await run("board", "plot", fault("sparse-validation"), ...flags));
});

test("a tag at one step offers the point index, for that card and in the address", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "a")).curve("stuck", wave(21), 0, 0).curve("fine", wave(21), 100).flush();
  await open(logdir);
  const [stuck, fine] = [await new Chart(page, "stuck").drawn(), new Chart(page, "fine")];
  await expect(stuck.notes).toContainText("All points are at step 0.");
  await stuck.press("Plot by point index");
  await expect(stuck.notes).toContainText("x is the point index");
  await page.reload();
  await expect.poll(async () => (await stuck.labels("x")).at(-1)).toBe("20");
  await expect.poll(async () => (await fine.labels("x")).at(-1)).toBe("120");
  await expect(fine.notes).toBeHidden();
  await stuck.press("Back to step");
  await expect(stuck.notes).toContainText("All points are at step 0.");
});

test("wall times in milliseconds are converted, and the card offers the step", async ({
  page,
  open,
  logdir,
}) => {
  const start = Date.UTC(2023, 10, 15, 12);
  new Log(join(logdir, "a"), start).curve("y", wave(31), 0, 1000).flush();
  await open(logdir, "x=relative");
  const chart = await new Chart(page, "y").drawn();
  await expect(chart.notes).toContainText("milliseconds");
  expect(await chart.read(1)).toMatchObject([
    { elapsed: "30s", time: expect.stringMatching(/^Nov 1[56], \d\d:\d\d:30$/) },
  ]);
  await chart.press("Plot by step");
  await expect.poll(async () => (await chart.labels("x")).at(-1)).toBe("30k");
});

test("a chart keeps its options when a tag is added or removed", async ({ page, open, logdir }) => {
  new Log(join(logdir, "a")).curve("p", wave(50)).curve("q", wave(50)).curve("r", wave(50)).flush();
  await open(logdir, "axes=10:20:1:4:l:p");
  for (const [from, tag, to] of [
    ["p", "q", "p, q"],
    ["p, q", "r", "p, q, r"],
    ["p, q, r", "p", "q, r"],
  ] as const) {
    await (await new Chart(page, from).drawn()).press("Limits and tags");
    await page.getByRole("dialog").getByLabel(tag, { exact: true }).click();
    const { card } = new Chart(page, to);
    await expect(card.getByRole("application")).toHaveAccessibleName(/10 to 20, y from 1 to 4/);
    await expect(card.getByLabel("Logarithmic y axis")).toHaveAttribute("aria-pressed", "true");
  }
});

test("a joined group draws its restart", async ({ page, open }) => {
  await open(fault("resumed-in-a-new-folder"), "smooth=0&group=folder&combine=join");
  const chart = await new Chart(page, "loss").drawn();
  await expect(chart.notes).toContainText("1 restart");
  const isAtRestart = ({ left, right }: { left: number; right: number }) =>
    left > 60 / 149 - 0.01 && right < 60 / 149 + 0.01;
  await expect
    .poll(async () => (await chart.regions()).filter(isAtRestart).length)
    .toBeGreaterThan(20);
});
