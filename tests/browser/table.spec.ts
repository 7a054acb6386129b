import { cpSync } from "node:fs";
import { join } from "node:path";
import {
  download,
  expect,
  fault,
  fixture,
  type Locator,
  Log,
  type Page,
  test,
  tracker,
} from "./harness";
import { Chart } from "./harness/chart";
import { text } from "./media/values";

const rowNames = (page: Page) => page.getByRole("rowheader");

async function csv(page: Page): Promise<string[]> {
  const { bytes } = await download(page.getByRole("button", { name: "CSV" }));
  return String(bytes).trimEnd().split("\n");
}

/** Drags between two positions, each from the element's top left corner. */
async function brush(page: Page, handle: Locator, from: number, to: number): Promise<void> {
  const box = await handle.boundingBox();
  if (!box) throw new Error("the plot is not on screen");
  await page.mouse.move(box.x + from * box.width, box.y + from * box.height);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + to * box.height);
  await page.mouse.up();
}

test("the table sorts, filters and downloads @firefox", async ({ page, open }) => {
  await open(fixture("tf2-summary/hparams"), "view=runs&search=run");
  await expect(rowNames(page)).toHaveText(["run-0", "run-1", "run-2", "run-3"]);
  for (const _ of ["ascending", "descending"])
    await page.getByLabel("Sort by accuracy (last)").click();
  await expect(rowNames(page)).toHaveText(["run-2", "run-3", "run-0", "run-1"]);
  await page.getByLabel("Filter rows").fill("adam dropout < 0.3");
  await expect(rowNames(page)).toHaveText(["run-2", "run-0"]);
  expect(await csv(page)).toEqual([
    "run,dropout,units,accuracy (last),accuracy (lowest),accuracy (highest)",
    expect.stringMatching(/^run-2,0.25,64,0.9699\d+,0.1\d*,0.9699\d+$/),
    expect.stringMatching(/^run-0,0,16,0.8953\d+,/),
  ]);
  await page.getByLabel("Only columns that differ").uncheck();
  await expect(page.getByLabel("Sort by optimizer")).toBeVisible();
});

test("brushing either plot selects the runs on the charts @firefox", async ({ page, open }) => {
  await open(fixture("tf2-summary/hparams"), "view=runs&search=run");
  await expect(page.locator(".parallel path.row")).toHaveCount(4);
  await brush(page, page.locator('[data-column="h:units"]'), 0.1, 0.4);
  await expect(page.locator(".parallel path.row:not(.off)")).toHaveText(["run-2", "run-3"]);
  await page.getByRole("button", { name: "Clear brushes" }).click();
  await brush(page, page.locator(".scatter .handle"), 0.3, 0.99);
  await expect(page.locator(".scatter circle.row:not(.off)")).toHaveText([/^run-1/]);
  await page.getByRole("button", { name: "Curves" }).click();
  await expect.poll(() => new Chart(page, "accuracy").read(1)).toMatchObject([{ name: "run-1" }]);
});

test("each framework's runs become its trials", async ({ page, open, logdir }) => {
  for (const name of ["torch-writer", "keras3-fit", "hf-trainer", "lightning"]) {
    cpSync(fixture(name), join(logdir, name), { recursive: true });
  }
  await open(
    logdir,
    "view=runs&differ=0&search=keras&metrics=train/epoch_loss,validation/epoch_loss",
  );
  await expect(rowNames(page)).toHaveText(["keras3-fit"]);
  expect((await csv(page))[1]).toMatch(/(,[\d.]+){6}$/);

  const cells = async (search: string) => {
    await page.getByLabel("Search runs").fill(search);
    await expect(rowNames(page)).toHaveCount(1);
    const names = await page
      .locator("thead button")
      .evaluateAll((all) => all.map((button) => button.getAttribute("title")));
    const texts = await page.locator("tbody tr > *").allTextContents();
    return Object.fromEntries(names.map((name, index) => [name, texts[index]]));
  };
  expect(await cells("sweep/0")).toMatchObject({
    run: "torch-writer/sweep/0",
    lr: expect.stringMatching(/\d/),
  });
  expect(await cells("gpt2")).toMatchObject({
    "args.learning_rate": expect.stringMatching(/\d/),
    "model_config.model_type": "gpt2",
  });

  await page.getByRole("button", { name: "Choose tags" }).click();
  await page.getByLabel("Find a tag").fill("hp");
  await expect(page.getByRole("dialog")).toContainText("hparam/");
  await expect(page.getByRole("dialog")).not.toContainText("hp_metric");
});

/** Three runs with settings and close losses, and one with neither. */
function writeSweep(logdir: string): Log[] {
  new Log(join(logdir, "bare")).curve("loss", [0.7]).flush();
  return ["a", "b", "c"].map((name, at) => {
    const settings = { seed: 1234567891 + at, optim: { lr: 0.00100001 + at }, epochs: 3 };
    return new Log(join(logdir, name))
      .value("args", 0, text(JSON.stringify(settings)))
      .curve("loss", [[0.912341, 0.912344, 0.1][at] ?? 0])
      .flush();
  });
}

const ticked = (page: Page) =>
  page.getByRole("rowheader").filter({ has: page.locator(":checked") });

test("settings are exact, and results can be told apart", async ({ page, open, logdir }) => {
  writeSweep(logdir);
  await open(logdir, "view=runs&sort=-h:args/optim/lr&sx=h:args/seed");
  await expect(rowNames(page)).toHaveText(["c", "b", "a", "bare"]);
  await expect(page.locator("tbody tr").nth(2).locator("td")).toHaveText([
    "0.00100001",
    "1234567891",
    ...Array(3).fill("0.912341"),
  ]);
  await expect(page.locator("tbody td.last")).toHaveText(["0.1", "0.912344", "0.912341", "0.7"]);
  for (const plot of [".parallel", ".scatter"])
    await expect(page.locator(plot).getByText("1234567892", { exact: true })).toBeVisible();
  await expect(page.locator(".parallel .handle")).toHaveCount(3);

  await page.getByLabel("Filter rows").fill("sede>1 LR>0,5");
  await expect(page.getByRole("alert")).toContainText("Did you mean args.seed?");
  await expect(rowNames(page)).toHaveText(["c", "b"]);
});

test("a click selects no more than was clicked @firefox", async ({ page, open, logdir }) => {
  writeSweep(logdir);
  await open(logdir, "view=runs&runs=hide:b");
  await page.locator(".scatter .handle").click({ position: { x: 3, y: 40 } });
  await page.locator(".parallel .handle").first().click();
  await expect(ticked(page)).toHaveText(["a", "bare", "c"]);
  const dot = (name: string) => page.locator("circle.row", { hasText: new RegExp(`^${name}\\s`) });
  await dot("b").dblclick();
  await expect(ticked(page)).toHaveText(["b"]);
  await dot("c").click({ modifiers: ["Shift"] });
  await expect(ticked(page)).toHaveText(["b", "c"]);

  await page.getByLabel("Search runs").fill("c");
  await page.getByLabel("Show only c").press("Enter");
  await page.getByLabel("Search runs").fill("");
  await expect(ticked(page)).toHaveText(["c"]);
});

test("a brush goes when it no longer describes the selection", async ({ page, open, logdir }) => {
  const [a] = writeSweep(logdir);
  await open(logdir, "view=runs&runs=hide:b");
  const drawn = page.locator(".parallel .brush");
  const brushLosses = async (...expected: string[]) => {
    await brush(page, page.locator('[data-column="last:loss"]'), 0.6, 0.99);
    await expect(ticked(page)).toHaveText(expected);
    await expect(drawn).toHaveCount(1);
  };
  await brushLosses("c");
  await page.getByRole("button", { name: "Clear brushes" }).click();
  await expect(ticked(page)).toHaveText(["a", "bare", "c"]);

  const changes = [
    () => page.getByLabel("Filter rows").fill("."),
    () => page.getByLabel("Search runs").fill("."),
    () => page.getByLabel("Only columns that differ").click(),
    () => page.getByLabel("Scatter x").selectOption("run"),
  ];
  for (const change of changes) {
    await brushLosses("c");
    await change();
    await expect(drawn).toHaveCount(0);
    await expect(page).not.toHaveURL(/brush/);
    await expect(ticked(page)).toHaveText(["c"]);
  }
  await page.goBack();
  await expect(drawn).toHaveCount(1);
  a?.curve("loss", [0.1], 1).flush();
  await expect(drawn).toHaveCount(0);
});

test("names and results stay in view among many settings @firefox", async ({ page, open }) => {
  await open(tracker("hf-trainer"), "view=runs&differ=0");
  for (const width of [1440, 800]) {
    await page.setViewportSize({ width, height: 900 });
    for (const left of [0, 3000]) {
      await page.locator(".grid-box").evaluate((box, left) => box.scrollTo(left, 0), left);
      const row = page.locator("tbody tr").first();
      for (const cell of [
        row.locator("th"),
        row.locator(".last").first(),
        row.locator(".last").last(),
      ])
        await expect(cell).toBeInViewport({ ratio: 0.99 });
    }
  }
  await expect(page.getByLabel("Sort by args.learning_rate")).toHaveText("learning_rate");
});

test("long names keep the part that differs", async ({ page, open }) => {
  await open(fault("long-run-names"), "view=runs");
  await expect(rowNames(page)).toHaveText([/0\.001/, /0\.003/, /0\.01/]);
});

test("in a crowd, the hovered dot has a tooltip", async ({ page, open, logdir }) => {
  for (let run = 0; run < 101; run++)
    new Log(join(logdir, `r${run}`)).curve("loss", [run < 100 ? run : 200]).flush();
  await open(logdir, "view=runs");
  await page.locator("circle.row").last().hover();
  await expect(page.locator("circle.row title")).toHaveText([/^r100\s+r100\s+200$/]);
});
