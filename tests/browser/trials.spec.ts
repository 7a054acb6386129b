/** One training is one row: the run list, its tree, and addresses that name a run's folders. */
import { join } from "node:path";
import { expect, fault, fixture, Log, type Page, test, tracker, values } from "./harness";

const list = (page: Page) => page.getByRole("complementary", { name: "Runs" });
const rows = (page: Page) => list(page).locator("li .run-name bdi");
const tick = (page: Page, name: string) => list(page).getByRole("checkbox", { name, exact: true });

test("a sweep of the HF Trainer has a row for each training, and groups by seed @firefox", async ({
  page,
  open,
}) => {
  await open(tracker("hf-trainer"), "tags=eval/loss");
  await expect(rows(page)).toHaveCount(12);
  await expect(rows(page).first()).toHaveText("bs16");
  await page.getByRole("button", { name: "Details of resumed" }).click();
  const details = page.getByRole("dialog", { name: "Details of resumed" });
  const folders = details.locator(".folder-list div");
  await expect(folders).toHaveText([
    /Dec26_19-21-37_vm\s*events$/,
    /Dec26_19-21-45_vm\s*events, resumed\s*Part$/,
    /trainer_state\.json/,
  ]);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("article", { name: "eval/loss" })).toContainText("1 restart");

  await page.getByRole("button", { name: "Group runs" }).click();
  await page.getByRole("button", { name: "without seed" }).click();
  await expect(list(page).locator("li.group bdi")).toHaveText(["lr0.001", "lr0.003"]);
  await expect(list(page).locator("li.member")).toHaveCount(6);
  await page.getByRole("button", { name: "Runs in lr0.001" }).click();
  await expect(list(page).locator("li.member")).toHaveCount(3);
});

test("Hydra's seed and rate are columns", async ({ page, open }) => {
  await open(tracker("lightning-hydra"), "view=runs&where=seed=2 lr=0.1");
  await expect(page.locator("tbody th[scope=row]")).toHaveText(["optim=sgd,seed=2"]);
});

test("the settings that a sweep varies come first", async ({ page, open }) => {
  await open(tracker("lightning-hydra"), "view=runs");
  const headings = page.getByRole("columnheader").filter({ hasText: /seed|lr|name|ckpt/ });
  await expect(headings).toHaveText([/seed/, /lr/, /name/, /ckpt/]);
});

test("folders form a tree, which can list only what is ticked", async ({ page, open, logdir }) => {
  for (const run of ["ppo/a/1", "ppo/a/2", "ppo/b/1", "sac/1", "top"])
    new Log(join(logdir, run))
      .curve(
        "loss",
        values(3, (step) => step),
      )
      .flush();
  await open(logdir);
  await expect(rows(page)).toHaveText(["ppo", "a", "1", "2", "b/1", "sac/1", "top"]);
  await tick(page, "ppo/a/").click();
  await expect(list(page)).toContainText("3 of 5 runs");
  await page.getByRole("button", { name: "List ticked" }).click();
  await expect(rows(page)).toHaveText(["ppo/b/1", "sac/1", "top"]);
  await page.getByRole("button", { name: "List all" }).click();
  await page.getByRole("button", { name: "Runs in ppo/", exact: true }).click();
  await page.waitForURL(/ppo\/(&|$)/);
  await page.reload();
  await expect(rows(page)).toHaveText(["ppo", "sac/1", "top"]);
});

test("long names are cut where they are alike", async ({ page, open }) => {
  await open(fault("long-run-names"));
  await expect(rows(page)).toHaveText([/0\.001.*…/, /0\.003.*…/, /0\.01.*…/]);
  for (const label of await list(page).locator("li .run-name").all())
    expect(await label.evaluate((one) => one.scrollWidth <= one.clientWidth)).toBe(true);
});

test("a selection and a colour outlast a change of names", async ({ page, open, logdir }) => {
  const write = (run: string) => new Log(join(logdir, run)).curve("loss", [1, 2, 3]).flush();
  for (const run of ["x/a", "x/b"]) write(run);
  await open(logdir);
  await tick(page, "a").click();
  await page.getByLabel("Colour of b").fill("#123456");
  write("y/c");
  await expect(tick(page, "x/a")).not.toBeChecked();
  await expect(tick(page, "x/b")).toBeChecked();
  await expect(page.getByLabel("Colour of x/b")).toHaveValue("#123456");
});

test("an address may name a run by any of its folders", async ({ page, open }) => {
  const board = await open(fault("add-scalars-sweep"), "runs=only:t5/Loss_val&tags=Loss");
  await expect(rows(page)).toHaveText(["t0", "t5"]);
  await expect(tick(page, "t0")).not.toBeChecked();
  await expect(tick(page, "t5")).toBeChecked();
  for (const name of ["Loss", "Loss/train", "Loss/val"])
    await expect(page.getByRole("article", { name, exact: true })).toBeVisible();
  await page.goto(`${board.url}#runs=hide:t0/Loss_val,t5`);
  await expect(tick(page, "t0")).toBeChecked();
  await expect(tick(page, "t5")).not.toBeChecked();
});

test("Keras's two folders are two lines of one run", async ({ page, open }) => {
  await open(fixture("keras3-fit"), "tags=^epoch_loss");
  await expect(rows(page)).toHaveText(["keras3-fit"]);
  await expect(page.getByRole("article", { name: "epoch_loss" })).toContainText(
    /train.*validation/,
  );
});
