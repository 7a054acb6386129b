import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { download, expect, fixture, test } from "../harness";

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
