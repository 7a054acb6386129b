import { join } from "node:path";
import { expect, Log, type Page, test, values } from "../harness";

const falling = values(300, (step) => 0.2 + 2 * 0.98 ** step);

declare global {
  var shown: { title: string; onclick?(): void }[];
}

/** A headless browser shows no notifications, so this stands in for the system and its user. */
async function answerWith(page: Page, answer: NotificationPermission): Promise<void> {
  await page.addInitScript((answer) => {
    globalThis.shown = [];
    class Recorded {
      static permission = sessionStorage.getItem("permission") ?? "default";
      static async requestPermission() {
        sessionStorage.setItem("permission", answer);
        return answer;
      }
      constructor(readonly title: string) {
        shown.push(this);
      }
      close() {}
    }
    Object.assign(window, { Notification: Recorded });
  }, answer);
}

test("a new failure notifies once, also in a hidden tab", async ({ page, open, logdir }) => {
  const start = (run: string) => new Log(join(logdir, run)).curve("loss", falling).flush();
  const fail = (log: Log, step: number) => log.curve("loss", [Number.NaN], step).flush();
  const [first, second] = [start("first"), start("second")];
  fail(start("old"), 300);
  await answerWith(page, "granted");
  await open(logdir);
  await page.getByRole("button", { name: "Notifications" }).press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  await expect.poll(() => page.evaluate(() => localStorage["scopeboard-notify"])).toBe("on");

  await page.reload();
  await expect(page.getByRole("button", { name: "Findings 1" })).toBeVisible();
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  const titles = () => page.evaluate(() => shown.map(({ title }) => title));
  fail(first, 300);
  await expect.poll(titles).toEqual(["Error in first: not finite"]);
  fail(first, 301);
  fail(second, 300);
  await expect.poll(titles).toEqual(["Error in first: not finite", "Error in second: not finite"]);

  await page.evaluate(() => {
    Reflect.deleteProperty(document, "hidden");
    document.dispatchEvent(new Event("visibilitychange"));
    shown[1]?.onclick?.();
  });
  const list = page.getByRole("list", { name: "Findings" });
  await expect(list.locator("[aria-current=true]")).toContainText("second");
});

test("a refused permission is explained", async ({ page, open, logdir }) => {
  new Log(logdir).curve("loss", falling).flush();
  await answerWith(page, "denied");
  await open(logdir);
  await page.getByRole("button", { name: "Notifications" }).click();
  const box = page.getByRole("checkbox", { name: "Notify me" });
  await box.click();
  await expect(page.getByRole("dialog", { name: "Notifications" })).toContainText("block");
  await expect(box).not.toBeChecked();
});
