import { expect, test } from "../harness";
import { addRun, button, menu, saveAs, writeSweep } from "./page";

test.beforeEach(({ logdir }) => writeSweep(logdir));

test("a view is saved, changed, reverted, updated and found after a restart", async ({
  page,
  open,
  serve,
  logdir,
  allowErrors,
}) => {
  allowErrors(/ERR_|Failed to load/);
  const board = await open(logdir, "tags=acc&smooth=0.9");
  const [logY, name] = [page.getByLabel("Log y"), `<b>"a.b" & 实`];
  await saveAs(page, name);
  await logY.check();
  await expect(menu(page)).toHaveText(`${name}changed`);
  await menu(page).click();
  await button(page, "Revert").click();
  await expect(logY).not.toBeChecked();
  await expect(menu(page)).toHaveText(name);
  await logY.check();
  await menu(page).click();
  await button(page, "Save changes").click();
  await expect(menu(page)).toHaveText(name);

  await board.stop();
  // Back must undo even a view that is opened in the page's first moments.
  await page.addInitScript(() => Object.assign(performance, { now: () => 1 }));
  await page.goto((await serve(logdir)).url);
  await expect(menu(page)).toHaveText("1 view");
  await menu(page).press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(logY).toBeChecked();
  await expect(page.getByLabel("Smoothing weight")).toHaveValue("0.9");
  await expect(page.getByRole("article")).toHaveCount(1);
  await page.goBack();
  await expect(logY).not.toBeChecked();
  await expect(menu(page)).toHaveText("1 view");
});

test("renaming, deleting and updating can be undone", async ({ page, open, logdir }) => {
  await open(logdir);
  await saveAs(page, "plain");
  await page.getByLabel("Log y").check();
  await saveAs(page, "__proto__");
  await menu(page).click();
  await button(page, "Rename __proto__").click();
  await page.getByLabel("New name").fill("plain");
  await expect(button(page, "Name is taken")).toBeDisabled();
  await page.getByLabel("New name").fill("log");
  await page.keyboard.press("Enter");
  await expect(menu(page)).toHaveText("log");
  await button(page, "Undo").click();
  await expect(menu(page)).toHaveText("__proto__");

  await menu(page).click();
  await button(page, "Delete plain").click();
  await expect(button(page, "plain")).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(button(page, "Redo")).toBeVisible();
  await saveAs(page, "plain");
  await button(page, "Undo").click();
  await expect(menu(page)).toHaveText("plainchanged");
});

test("new runs enter a view by its rule", async ({ page, open, logdir }) => {
  await open(logdir);
  const [field, rows] = [page.getByLabel("Filter runs"), page.locator(".run-rows li")];
  await field.fill("lrr<0.004");
  await expect(page.getByText("No column is called “lrr”")).toBeVisible();
  await field.fill("lr<0.004");
  await expect(rows).toHaveCount(2);
  await saveAs(page, "slow");
  addRun(logdir, "fast", 0.5);
  addRun(logdir, "slower", 0.0001);
  await expect(rows).toHaveText([/adam_1/, /adam_2/, /slower/]);
  await expect(menu(page)).toHaveText("slow");
});

test("--view and a short link open a view, also where nothing can be edited", async ({
  page,
  open,
  serve,
  logdir,
}) => {
  await open(logdir, "view=runs");
  await saveAs(page, "table");
  const { url } = await serve(logdir, "--view=table", "--read-only");
  const tab = page.locator("nav [aria-current]");
  await page.goto(url);
  await expect(tab).toHaveText("Runs");
  await menu(page).click();
  await expect(page.getByRole("dialog").getByRole("button")).toHaveText([
    "Close the view",
    "table",
  ]);
  await page.goto(`${url}#saved=gone`);
  await expect(page.getByText("There is no saved view “gone”.")).toBeVisible();
  await expect(tab).toHaveText("Curves");
  await page.goto(`${url}#saved=table`);
  await expect(tab).toHaveText("Runs");
});
