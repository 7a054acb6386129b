/** A chart's legend, and names that are too long for it or for the tooltip. */
import { join } from "node:path";
import { expect, fault, type Locator, Log, test, values } from "./harness";
import { Chart, colorOf } from "./harness/chart";

const level = (height: number) => values(11, () => height);

/** Whether the browser had to cut any of these labels itself. */
function isClipped(entries: Locator): Promise<boolean> {
  return entries
    .locator(".clip")
    .evaluateAll((labels) => labels.some((label) => label.scrollWidth > label.clientWidth));
}

test("an entry has its line's colour and dash, and highlights it", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "a")).curve("p", level(1)).curve("q", level(2)).flush();
  new Log(join(logdir, "b")).curve("p", level(3)).curve("q", level(4)).flush();
  await open(logdir, "smooth=0&tags=^$&pins=p~cq");
  const chart = await new Chart(page, "p, q").drawn();
  await expect(chart.legend).toHaveText(["a p", "a q", "b p", "b q"]);
  const key = chart.legend.last().locator("path");
  await expect(key).toHaveAttribute("stroke", await colorOf(page, "b"));
  await expect(key).toHaveAttribute("stroke-dasharray", "6 3");

  const strong = async () => (await chart.regions({ opacity: 0.7 })).map(({ top }) => top);
  await chart.legend.nth(2).hover();
  await expect.poll(strong).toEqual([expect.closeTo(0.65, 1)]);
  await page.mouse.move(0, 0);
  await expect.poll(async () => Math.min(...(await strong()))).toBeLessThan(0.1);
});

test("a thousand lines take one row, which opens a list of them all", async ({
  page,
  open,
  logdir,
}) => {
  for (let index = 0; index < 1000; index++)
    new Log(join(logdir, `run${index}`)).curve("y", level(index)).flush();
  await open(logdir);
  const chart = await new Chart(page, "y").drawn();
  const more = chart.card.getByRole("button", { name: /more lines/ });
  await expect
    .poll(async () => (await chart.legend.count()) + Number.parseInt(await more.innerText(), 10))
    .toBe(1000);
  await expect(chart.card.locator(".legend-row")).toHaveCount(1);
  expect(await isClipped(chart.legend)).toBe(false);
  await more.click();
  await page
    .getByRole("dialog")
    .locator(".virtual")
    .evaluate((list) => list.scrollTo(0, 1e6));
  await page.getByRole("dialog").getByText("run999").hover();
  await expect
    .poll(() => chart.regions({ opacity: 0.7 }))
    .toContainEqual(expect.objectContaining({ top: expect.closeTo(0.95, 1) }));
});

test("long names keep the part that differs @firefox", async ({ page, open }) => {
  await open(fault("long-run-names"));
  const chart = await new Chart(page, "loss").drawn();
  const starts = [/^lr=0\.001/, /^lr=0\.003/, /^lr=0\.01/];
  for (const width of [1440, 800]) {
    await page.setViewportSize({ width, height: 800 });
    await expect(chart.legend).toHaveText(starts);
    await expect.poll(() => isClipped(chart.legend)).toBe(false);
    await expect
      .poll(async () => (await chart.read(0.5)).map(({ name }) => name).sort())
      .toEqual(starts.map((start) => expect.stringMatching(`${start.source}.*…$`)));
  }
});
