import { join } from "node:path";
import { expect, fixture, Log, submit, test, values } from "./harness";
import { Chart, colorOf } from "./harness/chart";

/** Two runs of 101 steps: in `a` each tag is the step, and in `b` twice that. */
function ramps(logdir: string): string {
  for (const [name, slope] of [
    ["a", 1],
    ["b", 2],
  ] as const) {
    const log = new Log(join(logdir, name));
    for (const tag of ["train/loss", "val/loss", "lr"])
      log.curve(
        tag,
        values(101, (step) => slope * step),
      );
    log.curve("tokens", [0, 5000], 0, 50).flush();
  }
  return logdir;
}

test("cards are grouped, filtered, pinned and shown full size @firefox", async ({
  page,
  open,
  logdir,
}) => {
  await open(ramps(logdir));
  const headings = page.locator(".cards h2 .clip");
  await expect(headings).toHaveText([
    "Losses and metrics",
    "Scalars",
    "train",
    "val",
    "Speed and progress",
  ]);
  await page.keyboard.press("/");
  await page.keyboard.type("^(tr|v).*ss$");
  await expect(page.locator(".card > header h3")).toHaveText([
    "train/loss, val/loss",
    "train/loss",
    "val/loss",
  ]);

  const chart = await new Chart(page, "val/loss").drawn();
  await expect(chart.card.getByRole("button", { name: "Pin" })).toHaveCSS("width", "0px");
  await chart.press("Pin");
  await page.getByLabel("Filter tags").fill("lr");
  await expect(headings).toHaveText(["Pinned", "Scalars"]);
  await chart.press("Full size");
  await expect(page.getByRole("article")).toHaveCount(1);
  await chart.drawn();
  expect((await chart.plot.boundingBox())?.height).toBeGreaterThan(700);
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: /^Scalars/ }).click();
  await expect(page.locator(".card > header h3")).toHaveText(["val/loss"]);
});

test("drag zooms, Shift-drag pans, double-click resets, and Back restores @firefox", async ({
  page,
  open,
  logdir,
}) => {
  await open(ramps(logdir), "smooth=0");
  const [chart, other] = [
    await new Chart(page, "lr").drawn(),
    await new Chart(page, "tokens").drawn(),
  ];
  const ends = async (axis: "x" | "y") => {
    const labels = await chart.labels(axis);
    return [labels[0], labels.at(-1)];
  };
  await chart.point(0.25);
  const [cursor, plot] = [
    await other.card.locator(".u-cursor-x").boundingBox(),
    await other.plot.boundingBox(),
  ];
  expect(((cursor?.x ?? 0) - (plot?.x ?? 0)) / (plot?.width ?? 1)).toBeCloseTo(0.5, 1);

  await chart.drag(0.195, 0.405);
  await expect.poll(() => ends("x")).toEqual(["20", "40"]);
  expect(await ends("y")).toEqual(["20", "80"]);
  await page.keyboard.down("Shift");
  await chart.drag(0.976, 0.5);
  await page.keyboard.up("Shift");
  await expect.poll(() => ends("x")).toEqual(["30", "50"]);
  await expect(page).toHaveURL(/axes=29/);
  await page.reload();
  await expect.poll(() => ends("x")).toEqual(["30", "50"]);
  await chart.doubleClick();
  await expect.poll(() => ends("x")).toEqual(["0", "100"]);
  await page.goBack();
  await expect.poll(() => ends("x")).toEqual(["30", "50"]);

  await chart.press("Limits and tags");
  for (const [label, text] of Object.entries({
    "Highest x": "1k",
    "Lowest x": "0",
    "Lowest y": "-40",
    "Highest y": "40",
  })) {
    await submit(page.getByLabel(label), text);
  }
  await expect.poll(() => ends("x")).toEqual(["0", "1,000"]);
  await expect.poll(() => ends("y")).toEqual(["-40", "40"]);
});

test("the tooltip gives raw and smoothed values, by weight or window @firefox", async ({
  page,
  open,
  logdir,
}) => {
  await open(ramps(logdir));
  const chart = await new Chart(page, "lr").drawn();
  expect(await chart.read(0.5, 0.3)).toEqual([
    {
      name: "b",
      smoothed: "97",
      value: "100",
      step: "50",
      elapsed: "50s",
      time: "Nov 14, 22:14:10",
    },
    {
      name: "a",
      smoothed: "48.5",
      value: "50",
      step: "50",
      elapsed: "50s",
      time: "Nov 14, 22:14:10",
      nearest: "yes",
    },
  ]);
  await submit(page.getByLabel("Smoothing window in steps"), "41");
  await expect
    .poll(async () => (await chart.read(0.5)).map((row) => row.smoothed))
    .toEqual(["60", "30"]);
  // The faint raw line reaches higher than the smoothed line.
  await page.mouse.move(0, 0);
  const top = (opacity: number) => chart.reach("top", { opacity });
  expect((await top(0.1)) - (await top(0.9))).toBeGreaterThan(0.15);
});

test("x is step, time, index or another tag, and may be logarithmic @firefox", async ({
  page,
  open,
  logdir,
}) => {
  new Log(logdir)
    .curve(
      "loss",
      values(61, (i) => i),
      0,
      10,
    )
    .curve("tokens", [0, 6e6], 0, 300)
    .flush();
  await open(logdir);
  const chart = await new Chart(page, "loss").drawn();
  await page.getByRole("button", { name: "X axis" }).click();
  const lastLabels = {
    "Relative time": "10m",
    "Wall time": "22:22",
    "Point index": "60",
    tokens: "6M",
  };
  for (const [choice, label] of Object.entries(lastLabels)) {
    await page.getByRole("dialog").getByLabel(choice, { exact: true }).click();
    await expect.poll(async () => (await chart.labels("x")).at(-1)).toBe(label);
  }
  await expect(chart.notes).toContainText("30 with no tokens");
  await page.getByLabel("Step", { exact: true }).click();
  await page.getByLabel("Log x").check();
  await expect.poll(() => chart.labels("x")).toEqual(["10", "20", "50", "100", "200", "500"]);
  await expect(chart.notes).toContainText("1 at x ≤ 0");
});

test("two tags go on one chart", async ({ page, open, logdir }) => {
  await open(ramps(logdir), "tags=loss");
  await (await new Chart(page, "train/loss").drawn()).press("Limits and tags");
  await page.getByRole("dialog").getByLabel("val/loss").click();
  const both = await new Chart(page, "train/loss, val/loss").drawn();
  await expect(both.legend).toContainText(["train/loss", "val/loss"]);
  expect((await both.read(0.5)).map((row) => row.name).sort()).toEqual([
    "a train/loss",
    "a val/loss",
    "b train/loss",
    "b val/loss",
  ]);
});

test("superseded branches are faint, and can be hidden or counted", async ({ page, open }) => {
  await open(fixture("resumed/purge-short"), "tags=^loss&smooth=0");
  const chart = await new Chart(page, "loss").drawn();
  const reach = (opacity: number) => chart.reach("right", { opacity });
  expect(await reach(0.9)).toBeCloseTo(69 / 99, 1);
  expect(await reach(0.1)).toBeCloseTo(1, 1);
  const dashes = (await chart.regions()).filter(({ left, right }) => left > 0.6 && right < 0.612);
  expect(dashes.length).toBeGreaterThan(20);
  await expect(chart.notes).toContainText("1 restart");

  await chart.press("40 superseded");
  await expect.poll(() => reach(0.9)).toBeCloseTo(1, 1);
  await chart.press("40 superseded, counted");
  await page.getByRole("button", { name: "More settings" }).click();
  await page.getByLabel("Hide superseded branches").check();
  await expect.poll(async () => (await chart.labels("x")).at(-1)).toBe("65");
});

test("a few parallel writers get their own lines, and many fold into a band", async ({
  page,
  open,
  logdir,
}) => {
  for (const [name, ranks] of Object.entries({ few: 2, many: 8 })) {
    for (let rank = 0; rank < ranks; rank++) {
      new Log(join(logdir, name), 1.7e9, `rank${rank}`)
        .curve(
          "loss",
          values(11, () => 10 * ranks + rank),
        )
        .flush();
    }
  }
  await open(logdir, "smooth=0");
  const chart = await new Chart(page, "loss").drawn(await colorOf(page, "many"));
  await expect
    .poll(() => chart.read(0.5))
    .toMatchObject([
      { name: "many 8 writers", value: "83.5", band: "80 – 87", runs: "1" },
      { name: "few writer 2", value: "21" },
      { name: "few writer 1", value: "20" },
    ]);
  await page.evaluate(() => location.replace("#smooth=0&group=folder"));
  await expect.poll(() => chart.read(0.5)).toMatchObject([{ value: "52 ± 44.548", runs: "2" }]);
});

test("the keyboard reads and zooms a chart, in the dark, on a phone", async ({
  page,
  open,
  logdir,
}) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 390, height: 800 });
  await open(ramps(logdir));
  const chart = await new Chart(page, "lr").drawn();
  await expect(chart.card).toHaveCSS("background-color", "rgb(25, 28, 34)");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await chart.card.getByRole("button", { name: "Full size" }).focus();
  for (const key of ["Tab", "End", "ArrowLeft"]) await page.keyboard.press(key);
  await expect(page.locator(".tooltip td[data-column=step]").first()).toHaveText(/^9[89]$/);
  for (const key of ["Home", "+"]) await page.keyboard.press(key);
  await expect.poll(async () => (await chart.labels("x")).at(-1)).toBe("50");
  await page.keyboard.press("0");
  await expect.poll(async () => (await chart.labels("x")).at(-1)).toBe("100");
});

test("markup in names is shown as text", async ({ page, open, logdir }) => {
  const names = ["<img src=x onerror=alert(1)>", "__proto__", "a,b~c:d&e=f#g%", "损失"];
  for (const name of names) new Log(join(logdir, name)).curve(name, [1, 2]).flush();
  await open(logdir);
  for (const name of names) {
    await page.getByLabel("Filter tags").fill(name);
    const chart = await new Chart(page, name).drawn(await colorOf(page, name));
    expect((await chart.read(1))[0]?.name).toBe(name);
    await chart.press("Pin");
  }
  await page.getByLabel("Filter tags").fill("nothing");
  await expect(page).toHaveURL(/nothing/);
  await page.reload();
  await expect(page.locator(".card > header h3")).toHaveText(names);
});

test("only the cards on screen are fetched", async ({ page, open, logdir }) => {
  const log = new Log(logdir);
  for (let tag = 0; tag < 5000; tag++) log.curve(`m${tag}`, [1, 2]);
  log.flush();
  const asked = new Set<string>();
  page.on("request", (request) => {
    if (request.url().endsWith("api/chart")) asked.add(request.postDataJSON().chart.tags[0]);
  });
  await open(logdir);
  await new Chart(page, "m0").drawn();
  await expect(page.locator(".cards h2 .count")).toHaveText("5000");
  await page.locator(".cards").evaluate((cards) => cards.scrollTo(0, cards.scrollHeight));
  await new Chart(page, "m4999").drawn();
  expect(asked.size).toBeLessThan(30);
});
