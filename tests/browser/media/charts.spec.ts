import { join } from "node:path";
import { drag, expect, fixture, Log, test, values } from "../harness";
import { Chart } from "../harness/chart";
import { cardOf } from "./card";
import { histogram, numbers } from "./values";

const bell = (centre: number) =>
  histogram([centre - 3, centre - 1, 1], [centre - 1, centre + 1, 2], [centre + 1, centre + 3, 1]);

test("an outlying histogram does not flatten the others, and an empty histogram is a gap", async ({
  page,
  open,
  logdir,
}) => {
  const log = new Log(logdir).value("weights", 0, histogram([0, 0, 4]));
  for (let step = 1; step <= 10; step++)
    log.value(
      "weights",
      step,
      step === 3 ? histogram([-1e9, 1e9, 4]) : step === 6 ? histogram() : bell(0),
    );
  log.flush();
  await open(logdir);
  const card = cardOf(page, "weights");
  await expect(card.locator("footer")).toHaveText("1 beyond the axis, 1 empty");
  const ridges = card.locator(".ridge");
  await expect(ridges.nth(6).locator("path")).toHaveCount(0);
  await expect(ridges.nth(3).locator(".beyond")).toHaveCount(2);
  await expect(card.locator(".value-tick").last()).toHaveText("3");
  const [spike, usual] = await Promise.all([0, 10].map((step) => ridges.nth(step).boundingBox()));
  expect(usual?.height).toBeGreaterThan(0.8 * (spike?.height ?? Number.NaN));
  await card.getByRole("application").press("ArrowUp");
  await expect(card.locator("output")).toContainText("step 10: 4 values, -3 to 3");

  const chart = new Chart(page, "weights");
  await chart.press("Quantile bands");
  await chart.drawn();
  expect((await chart.labels("y")).at(-1)).toBe("3");
  const [before, after, ...others] = await chart.regions();
  expect(others).toEqual([]);
  expect(before?.right).toBeCloseTo(0.5, 1);
  expect(after?.left).toBeCloseTo(0.7, 1);
  expect(await chart.read(0.9)).toMatchObject([{ min: "-3", median: "0", max: "3", step: "9" }]);
});

test("one outlier in each step is left out, and the values can be zoomed", async ({
  page,
  open,
  logdir,
}) => {
  const log = new Log(logdir);
  for (let step = 0; step < 5; step++)
    log.value("weights", step, histogram([-4, 0, 50], [0, 4, 50], [4, 1e6, 0], [1e6, 2e6, 1]));
  log.flush();
  await open(logdir);
  const card = cardOf(page, "weights");
  const lastTick = card.locator(".value-tick").last();
  await expect(lastTick).toHaveText("4");
  await expect(card.locator("footer")).toHaveText("5 beyond the axis");
  const plot = card.getByRole("application");
  await drag(plot, [0.02, 0.6], [0.3, 0.6]);
  await expect(lastTick).toHaveText(/^-[12]/);
  await expect(card.locator(".ridge")).toHaveCount(5);
  await plot.dblclick();
  await expect(lastTick).toHaveText("4");

  const chart = new Chart(page, "weights");
  await chart.press("Quantile bands");
  await chart.press("Limits");
  await page.getByLabel("Highest value").fill("2000000");
  await page.keyboard.press("Enter");
  await expect(card.getByRole("application")).toHaveAccessibleName(/y from .* to 2000000/);
});

test("zooming loads the omitted histograms, and new histograms appear live @firefox", async ({
  page,
  open,
  logdir,
}) => {
  const log = new Log(logdir);
  for (let step = 0; step < 100; step++) log.value("weights", step, bell(step));
  log.flush();
  await open(logdir);
  const card = cardOf(page, "weights");
  await expect(card.locator("footer")).toHaveText("24 of 100 steps");
  await card.locator(".ridge").nth(19).hover({ force: true });
  await page.mouse.down();
  await card.locator(".ridge").nth(22).hover({ force: true });
  await page.mouse.up();
  await expect(card.locator("footer")).toHaveText("");
  await expect(page).toHaveURL(/axes=\d+:\d+/);
  await card.getByRole("button", { name: "Reset the zoom" }).click();
  log.value("weights", 100, bell(100)).flush();
  await expect(card.locator(".step-tick").last()).toHaveText("100");
});

test("PR curves have a line for each run, and a step slider", async ({ page, open, logdir }) => {
  for (const [run, best] of [
    ["a", 0.75],
    ["b", 0.5],
  ] as const) {
    const log = new Log(join(logdir, run));
    for (const [step, precision] of [0.25, best].entries()) {
      const rows = [
        [4, 2],
        [8, 1],
        [0, 7],
        [0, 2],
        [0.125, precision],
        [1, 0.5],
      ];
      log.value("pr", step, numbers("pr_curves", rows, 2));
    }
    log.flush();
  }
  await open(logdir);
  const chart = await new Chart(page, "pr").drawn();
  expect(await chart.read(0.5)).toMatchObject([
    { name: "a", precision: "0.75", recall: "0.5", threshold: "1", TP: "2", FP: "1", TN: "7" },
    { name: "b", precision: "0.5" },
  ]);
  await chart.card.getByRole("slider").press("Home");
  await expect.poll(() => chart.reach("top")).toBeCloseTo(0.25, 1);
});

test("PyTorch's layout becomes charts, and its embedding is named", async ({ page, open }) => {
  await open(fixture("torch-writer/run"), "smooth=0");
  await expect(page.getByRole("heading", { level: 2 }).first()).toContainText("Losses");
  const both = await new Chart(page, "both").drawn();
  await expect(both.legend).toContainText(["Loss/old_style", "Loss/new_style"]);
  const [margin, ...others] = await (await new Chart(page, "band").drawn()).read(1);
  expect(others).toEqual([]);
  expect(margin).toMatchObject({ value: "0.20186", band: "0.13059 – 0.48931" });
});

test("a kind that is not drawn is listed with its tags", async ({ page, open, logdir }) => {
  new Log(logdir).value("teapot", 0, numbers("debugger", [values(3, Number)], 3)).flush();
  await open(logdir);
  await expect(page.getByRole("article")).toContainText("debugger in 1 runteapot");
});

test("the old form of histograms, images and text is drawn", async ({ page, open }) => {
  await open(fixture("tf1-mnist-cnn"), "tags=conv1.*histogram|image/0|guesses");
  await expect(
    cardOf(page, "conv1/weights/histogram").getByLabel("train", { exact: true }).locator(".ridge"),
  ).toHaveCount(10);
  await expect(page.locator("img").first()).toHaveJSProperty("naturalWidth", 28);
  await expect(page.locator(".prose td").first()).toHaveText(/^\d$/);
});
