/** Runs of several trackers in one page. */
import { expect, type Page, test, tracker } from "./harness";

const list = (page: Page) => page.getByRole("complementary", { name: "Runs" });
const tableRows = (page: Page) => page.locator("tbody th[scope=row]");

test("one click puts three tools' spellings on one chart, and the workspace keeps it", async ({
  page,
  open,
}) => {
  await open(tracker("mixed"), "tags=eval/loss");
  const card = page.getByRole("article", { name: "eval/loss" });
  await card.getByRole("button", { name: "Add eval_loss, val_loss (3 runs)" }).click();
  await expect(card).toContainText("With eval_loss, val_loss.");
  await page.reload();
  for (const name of ["again", "crash", "silent", "three-loggers"])
    await expect(card).toContainText(name);
  await expect(card).toContainText("x is global_step for 2 of 4 lines");
  await card.getByRole("button", { name: "Remove" }).click();
  await expect(card).not.toContainText("silent");
});

test("the run list shows what a tracker recorded, and finds runs by it", async ({ page, open }) => {
  await open(tracker("mixed"));
  await expect(list(page).locator("li", { hasText: "crash" })).toContainText("failed");
  await page.getByRole("button", { name: "Details of again" }).click();
  const details = page.getByRole("dialog", { name: "Details of again" });
  for (const text of ["finished", "g1", "baseline, small", "first <b>try</b>", "0.91"])
    await expect(details).toContainText(text);
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Details of three-loggers" }).click();
  await expect(page.getByRole("dialog")).toContainText("One training in 3 logs");
  await page.keyboard.press("Escape");
  await list(page).getByLabel("Search runs").fill("g1");
  await expect(list(page).locator("li .run-name bdi")).toHaveText(["again", "crash"]);
});

test("the table filters by status, tags and summary values", async ({ page, open }) => {
  await open(tracker("mixed"), "view=runs");
  for (const [filter, names] of [
    ["status=failed", ["crash"]],
    ["tags=small", ["again"]],
    ["group=g1", ["again", "crash"]],
    ["test/acc>0.9", ["again"]],
  ] as const) {
    await page.getByRole("searchbox", { name: /Filter rows/ }).fill(filter);
    await expect(tableRows(page)).toHaveText([...names]);
  }
});
