import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, fault, Log, type Page, test, tracker } from "./harness";
import { Chart } from "./harness/chart";
import { behindNginx } from "./harness/nginx";

const list = (page: Page) => page.getByRole("complementary", { name: "Runs" });
const rows = (page: Page) => list(page).locator("li .run-name bdi");
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const notice = (page: Page) => page.locator(".edit-notice");

function writeRuns(logdir: string): void {
  new Log(join(logdir, "a")).curve("loss", [3, 2, 1]).flush();
  new Log(join(logdir, "b")).curve("loss", [6, 5, 4]).flush();
}

async function openMenu(page: Page, name: string) {
  await list(page).getByLabel(name, { exact: true }).hover();
  await button(page, `Edit ${name}`).click();
  return page.getByRole("dialog");
}

async function rename(page: Page, from: string, to: string): Promise<void> {
  await (await openMenu(page, from)).getByLabel("Name").fill(to);
  await page.keyboard.press("Enter");
}

test("marks are saved, searched, shown in other tabs, and outlast a restart", async ({
  page,
  open,
  logdir,
  context,
  allowErrors,
}) => {
  writeRuns(logdir);
  const board = await open(logdir);
  const other = await context.newPage();
  await other.goto(board.url);
  const panel = await openMenu(page, "a");
  await panel.getByLabel("Name").fill("<b>z</b>");
  await panel.getByLabel("Labels").fill("paper, small,paper");
  await button(page, "Star").click();
  // Another tab's note is kept, since this tab's user did not type one.
  await (await openMenu(other, "a")).getByLabel("Note").fill("ran out of memory");
  await button(other, "Save").click();
  await expect(panel.getByLabel("Note", { exact: true })).toHaveValue("ran out of memory");
  await button(page, "Save").click();
  await expect(rows(other)).toHaveText(["<b>z</b>", "b"]);
  await expect(other.getByRole("article", { name: "loss" })).toContainText("<b>z</b>");
  await expect(list(other).locator(".run-labels")).toHaveText("paper, small");

  allowErrors(/ERR_/);
  await board.stop();
  await open(logdir);
  for (const text of ["memory", "^small$"]) {
    await page.getByLabel("Search runs").fill(text);
    await expect(rows(page)).toHaveText(["<b>z</b>"]);
  }
  await page.getByLabel("Search runs").fill("");
  await button(page, "List only the starred runs").click();
  await expect(rows(page)).toHaveText(["<b>z</b>"]);
});

test("the keyboard renames, hides, undoes and redoes @firefox", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  await open(logdir);
  await button(page, "Show only a").focus();
  for (const key of ["Tab", "Enter", "c", "Enter"]) await page.keyboard.press(key);
  await expect(rows(page)).toHaveText(["b", "c"]);
  await expect(button(page, "Edit c")).toBeFocused();
  await page.keyboard.press("Enter");
  await button(page, "Hide, and keep its files").press("Enter");
  await expect(rows(page)).toHaveText(["b"]);
  for (const [key, names] of [
    ["Control+z", ["b", "c"]],
    ["Control+z", ["a", "b"]],
    ["Control+Shift+z", ["b", "c"]],
  ] as const) {
    await page.keyboard.press(key);
    await expect(rows(page)).toHaveText([...names]);
  }
});

test("what was typed is saved however the panel closes", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  const file = join(logdir, "scopeboard.toml");
  writeFileSync(file, "version = 1\ntrials.b.hiden = true\n");
  await open(logdir);
  await expect(page.locator(".banner")).toContainText('did you mean "hidden"');
  const ways = {
    escape: () => page.keyboard.press("Escape"),
    outside: () => page.getByLabel("Search runs").click(),
    pencil: () => button(page, "Edit a").click(),
    hide: () => button(page, "Hide, and keep its files").click(),
  };
  for (const [note, close] of Object.entries(ways)) {
    await (await openMenu(page, "a")).getByLabel("Note", { exact: true }).fill(note);
    await close();
    await expect.poll(() => readFileSync(file, "utf8")).toContain(`note = "${note}"`);
  }
  await expect(rows(page)).toHaveText(["b"]);
  await button(page, "Undo").click();
  await expect(rows(page)).toHaveText(["a", "b"]);
  expect(readFileSync(file, "utf8")).toContain('note = "hide"');
});

test("a renamed run stays in a search and in the table's filter", async ({ page, open }) => {
  await open(tracker("lightning-hydra"), "view=runs&search=^optim=&where=optim=sgd,seed=1");
  const inTable = page.locator("tbody th[scope=row]");
  await expect(inTable).toHaveText(["optim=sgd,seed=1"]);
  await rename(page, "optim=sgd,seed=1", "lucky");
  await expect(inTable).toHaveText(["lucky"]);
  await expect(rows(page).first()).toHaveText("lucky");
});

test("hidden runs can be brought back, even if all are hidden", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  const entries = "a = { hidden = true, note = 'wrong data' }\nb.hidden = true";
  writeFileSync(join(logdir, "scopeboard.toml"), `version = 1\n[trials]\n${entries}`);
  await open(logdir);
  await button(page, "Unhide b").click();
  await expect(rows(page)).toHaveText(["b"]);
  await button(page, "Hidden runs").click();
  await expect(page.getByRole("dialog")).toContainText("wrong data");
  await button(page, "Unhide a").click();
  await expect(rows(page)).toHaveText(["a", "b"]);
  await button(page, "Undo").click();
  await expect(rows(page)).toHaveText(["b"]);
});

test("runs are parted and joined", async ({ page, open }) => {
  await open(fault("resumed-in-a-new-folder"), "search=exp");
  const partSecond = async () => {
    await page.getByRole("button", { name: "Folders of" }).click();
    await button(page, "Part exp/version_1").click();
    await expect(list(page).locator("li.run")).toHaveCount(2);
  };
  await partSecond();
  const [first = "", second = ""] = await list(page)
    .locator("li.run .tick")
    .evaluateAll((all) => all.map((tick) => tick.ariaLabel ?? ""));
  await openMenu(page, second);
  await button(page, "Join to an earlier run…").click();
  await button(page, first).click();
  await expect(page.getByRole("article", { name: "loss", exact: true })).toContainText(
    "40 superseded",
  );
  await partSecond();
  await openMenu(page, second);
  await button(page, "Let it join other logs again").click();
  await expect(list(page).locator("li.run")).toHaveCount(1);
});

test("any tag can be made an alias", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  new Log(join(logdir, "other")).curve("objective", [9, 8]).flush();
  await open(logdir);
  await (await new Chart(page, "loss").drawn()).press("Limits and tags");
  await button(page, "Alias other tags to this one…").click();
  await page.getByRole("dialog").getByLabel("objective").last().click();
  await expect(page.getByRole("article", { name: "objective" })).toHaveCount(0);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("article", { name: "loss" })).toContainText("other");
});

test("a hand edit shows, and a broken file fails a save until it is mended", async ({
  page,
  open,
  logdir,
  allowErrors,
}) => {
  allowErrors(/409/);
  writeRuns(logdir);
  await open(logdir);
  await rename(page, "a", "b");
  await expect(notice(page)).toContainText("is not saved: another run is called “b”");
  await button(page, "Discard").click();
  await button(page, "Workspace").click();
  await button(page, "Move it into the logdir").click();
  const file = join(logdir, "scopeboard.toml");
  await expect(page.getByRole("dialog")).toContainText(file);
  await page.keyboard.press("Escape");

  const byHand = "version = 1\n[trials.b]\nname = 'by hand' # mine\n";
  writeFileSync(file, byHand);
  await expect(rows(page)).toHaveText(["a", "by hand"]);
  writeFileSync(file, `${byHand}oops`);
  await expect(page.locator(".banner")).toContainText("line 4");
  await rename(page, "a", "typed");
  await expect(notice(page)).toContainText(/is not saved.*line 4/);
  writeFileSync(file, byHand);
  await expect(page.locator(".banner")).toHaveCount(0);
  await button(page, "Try again").click();
  await expect(rows(page)).toHaveText(["by hand", "typed"]);
  expect(readFileSync(file, "utf8")).toBe(`${byHand}\n[trials.a]\nname = "typed"\n`);
});

test("a read-only page keeps colours and aliases in its address", async ({ page, serve }) => {
  await page.goto(`${(await serve(tracker("mixed"), "--read-only")).url}#tags=eval/loss`);
  await page.getByLabel("Colour of crash").fill("#ff00ff");
  await page.getByRole("button", { name: "Add eval_loss, val_loss" }).click();
  await expect(page).toHaveURL(/colors=ff00ff.*aliases=/);
  await expect(page.getByRole("article", { name: "eval/loss" })).toContainText("silent");
  await expect(page.locator(".run-edit")).toHaveCount(0);
  await button(page, "Read-only").click();
  await expect(page.getByRole("dialog")).toContainText("--read-only");
});

test("a page behind a proxy can save, and another origin's page cannot", async ({
  page,
  serve,
  logdir,
  dataFolder,
  allowErrors,
}) => {
  allowErrors(/CORS|ERR_FAILED|403|404/);
  writeRuns(logdir);
  const [board, otherOrigin] = [await serve(logdir), await serve(logdir, "--read-only")];
  await page.goto(`${otherOrigin.url}data/runs`);
  await page.evaluate(async (url) => {
    const body = JSON.stringify({ edits: [{ path: ["trials", "b", "hidden"], value: true }] });
    const request = { method: "POST", body, headers: { "content-type": "application/json" } };
    await Promise.allSettled([fetch(url, request), fetch(url, { ...request, mode: "no-cors" })]);
  }, `${board.url}api/workspace`);
  await behindNginx(dataFolder, "/board/", board.url, async (url) => {
    await page.goto(url);
    await rename(page, "a", "c");
    await expect(rows(page)).toHaveText(["b", "c"]);
    await page.close();
  });
});
