import { cpSync } from "node:fs";
import { join } from "node:path";
import { download, expect, fixture, type Locator, type Page, test } from "./harness";
import { Chart } from "./harness/chart";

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
