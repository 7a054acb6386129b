import { join } from "node:path";
import { arranged, PINNED, withMoved } from "../../../web/client/cards/arrange";
import { expect, Log, test } from "../harness";
import { Chart } from "../harness/chart";
import { button, headings, menu, saveAs, writeSweep } from "./page";

const [MAIN, SPEED] = ["Losses and metrics", "Speed and progress"];

test("training and validation share the first chart, and only training is smoothed", async ({
  page,
  open,
  logdir,
}) => {
  writeSweep(logdir);
  await open(logdir, "runs=only:adam_1");
  await expect(page.getByRole("article").first()).toHaveAccessibleName("train/loss, val/loss");
  const chart = await new Chart(page, "train/loss, val/loss").drawn();
  await expect(chart.legend).toHaveText([/train\/loss/, /val\/loss/]);
  await expect(chart.legend.last().locator("path")).toHaveAttribute("stroke-dasharray", "6 3");
  await expect(chart.card.getByTitle("Last values")).toHaveText("0.12439, 0.5");
  await expect(chart.notes).toContainText("val/loss is not smoothed");
  const [validation, training] = await chart.read(0.5, 0.5);
  expect([validation?.value, validation?.smoothed]).toEqual(["2", ""]);
  expect(Number(training?.smoothed)).toBeGreaterThan(Number(training?.value));
});

test("the first screen follows a live log", async ({ page, open, logdir }) => {
  const log = new Log(join(logdir, "a")).curve("loss", [3, 2]).curve("lr", [1, 1]).flush();
  await open(logdir);
  await expect(headings(page)).toHaveText([MAIN, "Constants"]);
  log.curve("lr", [0.5], 2).curve("val_loss", [2], 2).flush();
  await expect(headings(page)).toHaveText([MAIN, "Scalars"]);
  await expect(page.getByRole("article").first()).toHaveAccessibleName("loss, val_loss");
});

test("sections move by drag and by keyboard, and a view keeps their order", async ({
  page,
  open,
  logdir,
}) => {
  writeSweep(logdir);
  await page.setViewportSize({ width: 1440, height: 1200 });
  const { url } = await open(logdir);
  await expect(headings(page)).toHaveText([MAIN, "train", "val", SPEED, "Constants"]);
  await button(page, "Move val").dragTo(page.getByRole("article").first());
  await expect(headings(page)).toHaveText(["val", MAIN, "train", SPEED, "Constants"]);
  await button(page, "Move Constants").press("Enter");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  const order = ["val", MAIN, "train", "Constants", SPEED];
  await expect(headings(page)).toHaveText(order);
  await expect(button(page, "Move Constants")).toBeFocused();

  await saveAs(page, "mine");
  await page.goto(`${url}#saved=mine`);
  await expect(headings(page)).toHaveText(order);
  await button(page, "Move val").click();
  await button(page, "Reset the order").click();
  await expect(headings(page).first()).toHaveText(MAIN);
  await expect(menu(page)).toHaveText("minechanged");
});

test("the grid follows a section that moves out of sight", async ({ page, open, logdir }) => {
  const log = new Log(join(logdir, "a"));
  for (let at = 0; at < 90; at++) log.curve(`part${at}/x`, [1, 2]);
  log.flush();
  await open(logdir);
  await button(page, "Move part0").press("Enter");
  await button(page, "Move to the end").press("Enter");
  await expect(headings(page).last()).toHaveText("part0");
  await expect(button(page, "Move part0")).toBeInViewport();
  await expect(button(page, "Move part0")).toBeFocused();
});

test("a move changes the place of one section and of no other", () => {
  let seed = 1;
  const pick = (keys: string[]) => {
    seed = (seed * 48271) % 2147483647;
    return keys[seed % keys.length] ?? "";
  };
  const all = [PINNED, "/main", "a", "b", "grad_norm", "system", "/constants"].map((key) => ({
    key,
  }));
  for (let round = 0; round < 100; round++) {
    let order: string[] = [];
    for (let move = 0; move < 4; move++) {
      const shown = arranged(all, order).map(({ key }) => key);
      const [key, target] = [pick(shown), pick(shown)];
      order = withMoved(order, shown, key, target);
      const expected = shown
        .filter((other) => other !== key)
        .toSpliced(shown.indexOf(target), 0, key);
      expect(arranged(all, order).map(({ key }) => key)).toEqual(expected);
    }
  }
});

test("with many runs, training is faint behind validation", async ({ page, open, logdir }) => {
  for (let run = 0; run < 13; run++)
    new Log(join(logdir, `run${run}`))
      .curve("loss", [run, run + 0.5])
      .curve("val_loss", [run + 20, run + 20.5])
      .flush();
  await open(logdir, "smooth=0");
  const chart = await new Chart(page, "loss, val_loss").drawn();
  const lowest = async (opacity: number) =>
    Math.min(...(await chart.regions({ opacity })).map(({ bottom }) => bottom));
  await expect.poll(() => lowest(0.08)).toBeLessThan(0.2);
  await expect.poll(async () => Math.abs((await lowest(0.7)) - 0.6)).toBeLessThan(0.1);
});
