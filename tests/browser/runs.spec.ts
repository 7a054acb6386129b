import { join } from "node:path";
import { expect, fixture, Log, test, values } from "./harness";
import { Chart, colorOf } from "./harness/chart";

test("runs are searched, hidden, soloed and recoloured", async ({ page, open, logdir }) => {
  new Log(join(logdir, "old")).curve("loss", [1, 1]).flush();
  new Log(join(logdir, "older"), 1.6e9).curve("loss", [2, 2]).flush();
  // The last flush was 100 s ago, which is normal for PyTorch.
  new Log(join(logdir, "new"), Math.round(Date.now() / 1000) - 101).curve("loss", [3, 3]).flush();
  await open(logdir);
  const chart = await new Chart(page, "loss").drawn(await colorOf(page, "new"));
  const lines = expect.poll(async () => (await chart.read(0.5)).map((row) => row.name).join());
  await lines.toBe("new,older,old");
  await expect(page.getByRole("listitem").filter({ has: page.getByLabel("live") })).toHaveText([
    /^new/,
  ]);

  await page.getByLabel("older", { exact: true }).uncheck();
  await lines.toBe("new,old");
  expect(await chart.regions({ color: await colorOf(page, "older") })).toEqual([]);
  for (const expected of ["old", "new,older,old"]) {
    await page.getByLabel("old", { exact: true }).hover();
    await page.getByLabel("Show only old", { exact: true }).click();
    await lines.toBe(expected);
  }
  await page.getByLabel("Search runs").fill("^old");
  await lines.toBe("older,old");
  await page.getByLabel("Colour of old", { exact: true }).fill("#ff00ff");
  await chart.drawn("#ff00ff");
  await page.reload();
  await chart.drawn("#ff00ff");
});

test("sb3 becomes three bands in two clicks @firefox", async ({ page, open }) => {
  await open(fixture("sb3"), "tags=ep_rew");
  await page.getByRole("button", { name: "Group runs" }).click();
  await page.getByRole("button", { name: "Name without seed" }).click();
  const chart = new Chart(page, "rollout/ep_rew_mean");
  const groups = ["ppo_lr0.003", "ppo_lr0.0003", "DQN"];
  await expect
    .poll(() => chart.read(0.3))
    .toMatchObject(groups.map((name) => ({ name, runs: "3" })));
  await page.mouse.move(0, 0);
  for (const name of groups) {
    const color = await colorOf(page, name);
    const area = async (opacity: number) =>
      (await chart.regions({ color, opacity })).reduce((sum, region) => sum + region.pixels, 0);
    expect(await area(0.1)).toBeGreaterThan(2 * (await area(0.5)));
  }
});

test("a group interpolates, never extrapolates, and offers each centre and band", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "x_1"))
    .curve(
      "loss",
      values(11, () => 1),
      0,
      10,
    )
    .flush();
  new Log(join(logdir, "x_2")).curve("loss", [0, 4], 0, 100).flush();
  new Log(join(logdir, "x_3")).curve("loss", [9, 9], 25, 50).flush();
  await open(logdir, "smooth=0&group=regex:^(x)_");
  const chart = await new Chart(page, "loss").drawn();
  const at = (x: number) => expect.poll(async () => (await chart.read(x))[0]);
  await at(0.5).toMatchObject({
    name: "x",
    value: "4 ± 4.3589",
    runs: "3",
    step: "50",
  });
  await at(0.9).toMatchObject({ value: "2.3 ± 1.8385", runs: "2" });
  await page.getByLabel("Band").selectOption("sem");
  await at(0.5).toMatchObject({ value: "4 ± 2.5166" });
  await page.getByLabel("Band").selectOption("range");
  await page.getByLabel("Draw").selectOption("median");
  await at(0.5).toMatchObject({ value: "2", band: "1 – 9" });
});

test("a requeued job's folders join into one resumed run", async ({ page, open, logdir }) => {
  new Log(join(logdir, "job/try_9"))
    .curve(
      "loss",
      values(80, () => 2),
    )
    .flush();
  new Log(join(logdir, "job/try_10"), 1.8e9)
    .curve(
      "loss",
      values(41, () => 1),
      60,
    )
    .flush();
  await open(logdir, "smooth=0");
  await page.getByRole("button", { name: "Group runs" }).click();
  await page.getByRole("button", { name: "Folder" }).click();
  await page.getByLabel("Draw").selectOption("join");
  const chart = new Chart(page, "loss");
  await expect(chart.notes).toContainText("20 superseded");
  expect(await chart.read(0.7)).toMatchObject([
    { name: "job superseded", value: "2", step: "70" },
    { name: "job", value: "1", step: "70" },
  ]);
});

test("runs group by hyperparameter", async ({ page, open }) => {
  await open(fixture("tf2-summary/hparams"));
  await page.getByRole("button", { name: "Group runs" }).click();
  await page.getByRole("dialog").getByLabel("units").check();
  await page.keyboard.press("Escape");
  await expect
    .poll(() => new Chart(page, "accuracy").read(1))
    .toMatchObject([
      { name: "units=64", runs: "2" },
      { name: "units=16", runs: "2" },
    ]);
});

test("any choice among 1,000 runs fits in a short address", async ({ page, open, logdir }) => {
  const name = (run: number) => `sweep_with_a_long_name_${run}`;
  const loss = (run: number) => (run * 7919) % 1000;
  for (let run = 0; run < 1000; run++)
    new Log(join(logdir, name(run))).curve("loss", [0, loss(run)]).flush();
  await open(logdir, "view=runs");
  const address = page.url();
  const shown = page.getByText(/^(49\d|50\d) of 1,000 runs$/);
  // A drag before all the runs' values have loaded selects other runs, so it may need a second try.
  await expect(async () => {
    await page.goto(address);
    await page.reload();
    await expect(page.getByRole("table")).toHaveAttribute("aria-rowcount", "1000");
    const box = await page.locator('[data-column="last:loss"]').boundingBox();
    if (!box) throw new Error("no axis");
    await page.mouse.move(box.x + 10, box.y + 1);
    await page.mouse.down();
    await page.mouse.move(box.x + 10, box.y + box.height / 2);
    await page.mouse.up();
    await expect(shown).toBeVisible({ timeout: 10_000 });
  }).toPass();
  const before = (await shown.textContent()) ?? "";
  await page.getByRole("button", { name: "Curves" }).click();
  await expect(page).toHaveURL(/view=curves.*runs=/);
  expect(page.url().length).toBeLessThan(1400);

  await page.reload();
  await expect(shown).toHaveText(before);
  const chart = new Chart(page, "loss");
  await expect(chart.card.getByRole("application")).toHaveAccessibleName(
    new RegExp(`${Number.parseInt(before, 10)} lines`),
  );
  expect(Math.min(...(await chart.read(1, 0)).map((row) => Number(row.value)))).toBeGreaterThan(
    490,
  );
});
