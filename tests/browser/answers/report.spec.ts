import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { download, expect, fault, fixture, Log, type Page, test } from "../harness";

/** Saves a report into `folder`, and opens it. */
async function openReport(page: Page, folder: string): Promise<void> {
  await page.getByRole("article").first().waitFor();
  await page.getByRole("button", { name: "Save a report" }).click();
  const saved = await download(page.getByRole("button", { name: "report of" }));
  writeFileSync(join(folder, saved.name), saved.bytes);
  await page.goto(pathToFileURL(join(folder, saved.name)).href);
}

test("the page saves its selection as a report, which needs nothing else", async ({
  page,
  open,
  logdir,
}) => {
  const board = await open(fixture("tf1-mnist-cnn"), "runs=only:train&tags=^loss");
  await page.getByRole("article", { name: "loss" }).waitFor();
  await page.getByRole("button", { name: "Save a report" }).click();
  const saved = await download(page.getByRole("button", { name: "report of 1 run and 1 tag" }));
  const file = join(logdir, saved.name);
  writeFileSync(file, saved.bytes);
  await page.goto("about:blank");
  await board.stop();

  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  await expect(page.locator("#charts figcaption")).toHaveText(["loss"]);
  await expect(page.locator("#runs tbody tr")).toHaveText([/train/]);

  const sheet = page.locator(".sheet:visible");
  for (const scope of ["conv1", "weights"]) {
    await sheet.getByRole("link", { name: `Open ${scope}` }).click();
    await expect(sheet.locator("nav")).toContainText(scope);
  }
  await expect(sheet.getByRole("link", { name: "Open truncated_normal" })).toBeVisible();
  await sheet.locator("nav a").first().click();
  await expect(sheet.getByRole("link", { name: "Open conv2" })).toBeVisible();
  expect(asked).toEqual([pathToFileURL(file).href]);
});

test("a report has the table's tags, filter and order, and the page's colours", async ({
  page,
  open,
  logdir,
}) => {
  for (const [index, name] of ["a", "b", "c", "d"].entries())
    new Log(join(logdir, name))
      .curve("loss", [2, 1])
      .curve("speed", [9, 1 + index / 2 ** 16])
      .flush();
  await open(
    logdir,
    "runs=hide:b&metrics=speed&sort=-last:speed&where=speed>1&colors=ff00ffc&pins=loss,loss~cspeed",
  );
  await openReport(page, logdir);
  await expect(page.locator("#runs thead th")).toHaveText(["Run", "speed"]);
  await expect(page.locator("#runs tbody th")).toHaveText(["d", "c"]);
  await expect(page.locator("#runs tbody td:first-of-type")).toHaveText(["1.00005", "1.00003"]);
  await expect(page.locator("figcaption")).toHaveText(["loss", "loss, speed", "speed"]);
  await expect(page.locator('#chart-0 .curve[stroke="#ff00ff"]')).toHaveCount(1);
});

test("a report has the groups, and the keys of add_scalars", async ({ page, open, logdir }) => {
  await open(fault("add-scalars-sweep"), "group=regex:t&band=range&tags=Loss/val&x=index");
  await page.getByRole("article", { name: "Loss/val" }).locator("canvas").first().waitFor();
  await openReport(page, logdir);
  await expect(page.locator("figcaption")).toHaveText(["Loss/val"]);
  await expect(page.locator("figure")).toContainText("Mean of runs, with minimum to maximum.");
  await expect(page.locator("figure .x-title")).toHaveText("point index");
});

test("a report has images at the slider's step, texts and histograms", async ({
  page,
  open,
  logdir,
}) => {
  await open(fixture("torch-writer"), "steps=60.0:~~!images:sample");
  await openReport(page, logdir);
  await expect(page.locator("#images article")).toHaveText([
    /batch\s*run step 150/,
    /sample\s*run step 50/,
  ]);
  await expect(page.locator("#images img").last()).not.toHaveJSProperty("naturalWidth", 0);
  await expect(page.locator("#text h3").first()).toHaveText("notes");
  await expect(page.locator("#histograms path")).toHaveCount(12);
  await expect(page.locator("#left-out")).toContainText("Audio, which only the page shows: tone.");
});
