import { join } from "node:path";
import { GraphPage } from "../graph/view";
import { expect, fixture, Log, test, values } from "../harness";
import { Chart } from "../harness/chart";
import { text } from "../media/values";

const FLAG = { color: "#e5384d", opacity: 0.3 };
const falling = (length: number) => values(length, (step) => 0.2 + 2 * 0.98 ** step);

test("a failure is listed as it happens, and marked on its chart on any axis @firefox", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "good")).curve("loss", falling(401)).flush();
  const log = new Log(join(logdir, "bad")).curve("loss", falling(300)).flush();
  await open(logdir, "view=findings");
  await expect(page.getByText("Nothing looks wrong")).toBeVisible();
  await page.getByRole("button", { name: "Curves" }).click();
  const chart = await new Chart(page, "loss").drawn();
  expect(await chart.regions(FLAG)).toEqual([]);

  log.curve("loss", [Number.NaN, Number.NaN], 300).flush();
  await expect(page.getByRole("button", { name: "Findings 1" })).toBeVisible();
  const flagAt = async () => (await chart.regions(FLAG))[0]?.left ?? Number.NaN;
  await expect.poll(flagAt).toBeCloseTo(0.75, 1);
  await page.evaluate(() => location.replace("#x=relative&axes=200:400::::loss"));
  await expect.poll(flagAt).toBeCloseTo(0.5, 1);

  await chart.notes.getByRole("button", { name: "not finite at 300" }).click();
  const list = page.getByRole("list", { name: "Findings" });
  await expect(list.getByRole("listitem")).toHaveText([/error.*bad.*loss became NaN at step 300/]);
  expect(await (await chart.drawn()).read(0.2)).toMatchObject([{ name: "bad" }]);
  await page.getByRole("checkbox", { name: "bad" }).uncheck();
  await expect(page.getByText("Nothing looks wrong")).toContainText("1 finding");
});

test("damage is a finding, and a restart only a note", async ({ page, open }) => {
  await open(fixture("flipped-byte/in-value"), "view=findings");
  await expect(page.getByRole("list", { name: "Findings" })).toContainText("damaged");
  await open(fixture("resumed/purge-step"), "view=findings");
  await expect(page.getByRole("list", { name: "Findings" })).toContainText("noterestart");
  await expect(page.getByRole("button", { name: "Findings", exact: true })).toBeVisible();
});

test("the first op that was not finite is marked on the graph", async ({ page, open, logdir }) => {
  new Log(logdir)
    .graph(
      ["x", "Placeholder"],
      ["head/scale", "Mul", "x"],
      ["head/Log", "Log", "head/scale"],
      ["total", "Sum", "head/Log"],
    )
    .value("first_non_finite", 7, text("head/Log"))
    .flush();
  await open(logdir, "view=findings");
  await page.getByRole("button", { name: "Show on the graph" }).click();
  const graph = new GraphPage(page);
  await expect(graph.node("head/Log")).toHaveClass(/selected/);
  await expect(graph.node("head/Log").locator(".first-non-finite")).toBeVisible();
  await expect(page.locator(".banner")).toHaveText(/^head.Log is where NaN .* at step 7/);
  await graph.press("Close all");
  await expect(graph.node("head").locator(".first-non-finite")).toBeVisible();
});

test("the page says what was judged, and claims nothing of the rest", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "known")).curve("val_bce", falling(50)).flush();
  new Log(join(logdir, "odd")).curve("J", falling(50)).flush();
  await open(logdir, "view=findings");
  await expect(page.getByText("Nothing looks wrong in the 1 run that could")).toBeVisible();
  const judged = page.getByRole("region", { name: "What was judged" });
  await expect(judged).toContainText(/odd.*not judged.*\(J\).*known.*val_bce as held-out loss/);
  await page.getByRole("checkbox", { name: "known" }).uncheck();
  await expect(page.getByText("No selected run could be judged")).toBeVisible();
});

test("a finding is marked as expected by keyboard, and unmarked", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "bad")).curve("loss", [2, 1, Number.NaN]).flush();
  await open(logdir, "view=findings");
  await expect(page.getByRole("region", { name: "Evidence" })).toContainText("usually comes from");
  await page.getByRole("button", { name: "Mark as expected" }).press("Enter");
  const list = page.getByRole("list", { name: "Findings" });
  await expect(list).toContainText("expectednot finite");
  await expect(page.getByRole("button", { name: "Findings", exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: "No longer expected" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Findings 1" })).toBeVisible();
});
