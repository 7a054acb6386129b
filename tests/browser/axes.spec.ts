import { expect, Log, test, values } from "./harness";
import { Chart, type Region } from "./harness/chart";

/** Describes each region by its step, and by `low` or `high` if it is on the plot's edge. */
function places(regions: Region[], lastStep: number): string[] {
  return regions.map(({ left, right, bottom, top }) => {
    const edge =
      bottom < -0.005 && top < 0.04 ? " low" : top > 1.005 && bottom > 0.96 ? " high" : "";
    return Math.round(((left + right) / 2) * lastStep) + edge;
  });
}

test("extreme and non-finite values are drawn or marked @firefox", async ({
  page,
  open,
  logdir,
}) => {
  new Log(logdir)
    .curve("gaps", [Number.NaN, 1, Number.NaN, 2, Number.NaN])
    .curve("infinite", [Number.POSITIVE_INFINITY, 1, Number.NEGATIVE_INFINITY])
    .curve("lone", [7], 5)
    .curve(
      "constant",
      values(9, () => 0.001),
    )
    .curve(
      "million",
      values(11, (step) => 1e6 + step),
    )
    .curve("tiny", [1e-30, 3e-30])
    .curve("huge", [1e30, 3e30])
    .curve("both", [1e-30, 1e30])
    .curve("signs", [1, 10, 0, -5, 100, 1000])
    .flush();
  await page.setViewportSize({ width: 1440, height: 1300 });
  await open(logdir, "smooth=0&axes=::::l:signs,::::l:both");
  const chart = (tag: string) => new Chart(page, tag).drawn();

  const gaps = await chart("gaps");
  expect(places(await gaps.regions(), 4)).toEqual(["0 low", "1", "2 low", "3", "4 low"]);
  await expect(gaps.notes).toContainText("3 NaN");
  expect((await gaps.read(0.5))[0]?.value).toBe("NaN");

  const infinite = await chart("infinite");
  expect(places(await infinite.regions(), 2)).toEqual(["0 high", "1", "2 low"]);
  await expect(infinite.notes).toContainText("2 infinite");

  const [dot, ...others] = await (await chart("lone")).regions({ opacity: 0.9 });
  expect(others).toEqual([]);
  expect(dot?.pixels).toBeGreaterThan(15);

  const constant = await chart("constant");
  expect(await constant.labels("y")).toContain("0.001");
  expect((await constant.read(0.5))[0]?.value).toBe("0.001");

  const million = await chart("million");
  expect(await million.labels("y")).toEqual(
    values(6, (i) => 1e6 + 2 * i).map((y) => y.toLocaleString("en")),
  );
  expect((await million.read(0.3))[0]?.value).toBe("1000003");

  for (const [tag, ends] of Object.entries({
    tiny: ["1e-30", "3e-30"],
    huge: ["1e30", "3e30"],
    both: ["1e-30", "1e30"],
  })) {
    const drawn = await chart(tag);
    expect(await drawn.labels("y")).toEqual(expect.arrayContaining(ends));
    const [line] = await drawn.regions();
    expect((line?.top ?? 0) - (line?.bottom ?? 0)).toBeGreaterThan(0.85);
  }

  const signs = await chart("signs");
  expect(await signs.labels("y")).toEqual(["1", "10", "100", "1k"]);
  expect(places(await signs.regions(), 5).slice(1, 3)).toEqual(["2 low", "3 low"]);
  await expect(signs.notes).toContainText("2 zero or negative");
  await page.getByRole("slider").fill("0.9");
  await expect.poll(async () => (await signs.read(0.8))[0]?.smoothed).toBeDefined();
  expect(await signs.labels("y")).toEqual(["1", "10", "100", "1k"]);
});

test("outliers are in range until ignored, and then marked", async ({ page, open, logdir }) => {
  new Log(logdir)
    .curve(
      "spiky",
      values(201, (step) => (step === 100 ? 500 : 1 + (step % 2))),
    )
    .curve(
      "healthy",
      values(201, (step) => 3 * Math.exp(-step / 40)),
    )
    .flush();
  await open(logdir, "smooth=0");
  const [spiky, healthy] = [
    await new Chart(page, "spiky").drawn(),
    await new Chart(page, "healthy").drawn(),
  ];
  expect(await spiky.labels("y")).toContain("500");
  await page.getByLabel("Ignore outliers").check();
  await expect.poll(async () => (await spiky.labels("y")).at(-1)).toBe("2");
  await expect(spiky.notes).toContainText("clipped");
  expect(await spiky.reach("top")).toBeGreaterThan(1.008);
  expect(await healthy.labels("y")).toContain("3");
  await expect(healthy.notes).toBeHidden();
});

test("a one-step spike in a million steps is visible at every zoom", async ({
  page,
  open,
  logdir,
}) => {
  const spike = 618_033;
  new Log(logdir)
    .curve(
      "loss",
      values(1e6, (step) => (step === spike ? 10 : 1)),
    )
    .flush();
  await open(logdir);
  await expect(page.getByRole("progressbar")).toBeHidden();
  const chart = await new Chart(page, "loss").drawn();
  for (const reach of [1e6, 1e5, 1e3, 10]) {
    const [from, to] = [Math.max(0, spike - reach), Math.min(999_999, spike + reach)];
    if (reach < 1e6)
      await page.evaluate((hash) => location.replace(hash), `#axes=${from}:${to}::::loss`);
    await expect(chart.card.getByRole("application")).toHaveAccessibleName(
      new RegExp(`x from ${from} to ${to},`),
    );
    await expect.poll(() => chart.reach("top")).toBeGreaterThan(0.9);
    expect((await chart.read((spike - from) / (to - from), 0.95))[0]).toMatchObject({
      value: "10",
      step: "618,033",
    });
  }
  // The neighbouring step was not in the first answer.
  await expect.poll(async () => (await chart.read(0.8))[0]?.step).toBe("618,039");
});
