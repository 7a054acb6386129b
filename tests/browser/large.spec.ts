/** Tables and texts that are too large to be sent whole. */
import { join } from "node:path";
import { download, expect, Log, test } from "./harness";
import { text } from "./media/values";

test("a large table leaves out settings, until a filter, the menu or the CSV needs them", async ({
  page,
  open,
  logdir,
}) => {
  for (let run = 0; run < 520; run++) {
    const varied = Array.from({ length: 200 }, (_, at) => [`s${at}`, (run + at) % 5]);
    const settings = { ...Object.fromEntries(varied), rare: +(run === 77), fixed: "x" };
    const log = new Log(join(logdir, `r${run}`)).value("args", 0, text(JSON.stringify(settings)));
    log.curve("loss", [2, 1]).flush();
  }
  await open(logdir, "view=runs");
  const menu = page.getByRole("button", { name: "Add settings" });
  await expect(menu).toContainText("192 of 202 settings");
  await expect(page.locator(".parallel figcaption")).toContainText("500 of 520 drawn");

  await page.getByLabel(/Filter rows/).fill("rare=1");
  await expect(page.getByRole("rowheader")).toHaveText(["r77"]);
  const { bytes } = await download(page.getByRole("button", { name: "CSV" }));
  expect(
    String(bytes)
      .split("\n")
      .map((line) => line.split(",").length),
  ).toEqual([206, 206, 1]);

  await menu.click();
  await page.getByRole("checkbox", { name: "args.fixed" }).check();
  await expect(menu).toContainText("194 of 202 settings");
  await expect(page.getByRole("button", { name: "Sort by args.fixed" })).toBeAttached();
});

test("a long text shows its start, and offers the rest", async ({ page, open, logdir }) => {
  const whole = `start ${"word ".repeat(300_000)}end`;
  new Log(logdir).value("notes", 0, text(whole)).flush();
  await open(logdir, "tags=notes");
  await expect(page.locator(".prose")).toContainText(/^Only the start is shown.*start word/);
  await expect(page.locator(".prose")).not.toContainText("end");
  const saved = await download(page.getByRole("link", { name: "Download all 1.5 MB" }));
  expect([saved.name, String(saved.bytes) === whole]).toEqual(["notes.txt", true]);
});
