/** The page and the commands read a view alike. */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import cases from "../../cases/view-charts.json" with { type: "json" };
import { download, expect, Log, run, test } from "../harness";
import { Chart } from "../harness/chart";
import { saveAs, writeSweep } from "./page";

test("the page requests the charts of the shared cases", async ({ page, serve, logdir }) => {
  new Log(join(logdir, "run")).curve("a", [1, 2]).curve("b", [3, 4]).flush();
  const { url } = await serve(logdir);
  for (const { fields, expected } of cases) {
    await page.goto("about:blank");
    const request = page.waitForRequest("**/api/chart");
    await page.goto(`${url}#${new URLSearchParams(Object.entries(fields))}`);
    expect.soft((await request).postDataJSON().chart).toMatchObject(expected);
  }
});

const VIEWS = {
  "train/loss, val/loss":
    "tags=loss&rule=lr<0.05&runs=hide:adam_3&colors=123456sgd_10&smooth=0.8&logy=1",
  "acc, lr":
    "pins=acc~clr&group=regex:(.*)_&search=_1&band=range&window=5&x=tag:epoch&axes=1:4:0:0.7::acc~clr",
};

for (const [title, fragment] of Object.entries(VIEWS)) {
  test(`board plot --view draws the figure on screen: ${title}`, async ({ page, open, logdir }) => {
    writeSweep(logdir);
    await open(logdir, fragment);
    await expect(page.locator(".run-rows")).toContainText("adam_1");
    // The other runs keep their colours on screen.
    appendFileSync(join(logdir, "scopeboard.toml"), "[trials.adam_1]\nhidden = true\n");
    await expect(page.locator(".run-rows")).not.toContainText("adam_1");
    const chart = await new Chart(page, title).drawn();
    await saveAs(page, "paper");
    await chart.press("Download");
    const { bytes } = await download(page.getByRole("button", { name: "SVG" }));
    expect(await run("board", "plot", logdir, "--view=paper")).toBe(bytes.toString());
  });
}

test("a loss that dwarfs the rest is off the scale, on screen and in board plot", async ({
  page,
  open,
  logdir,
}) => {
  writeSweep(logdir);
  new Log(join(logdir, "wild")).curve("train/loss", [5, 900, 700]).flush();
  await open(logdir, "tags=loss");
  const chart = await new Chart(page, "train/loss, val/loss").drawn();
  await expect(chart.notes).toContainText("wild is off the scale");
  await saveAs(page, "paper");
  await chart.press("Download");
  const { bytes } = await download(page.getByRole("button", { name: "SVG" }));
  expect(String(bytes)).toContain("Off the scale");
  expect(await run("board", "plot", logdir, "--view=paper")).toBe(String(bytes));
  await page.keyboard.press("Escape");
  await chart.notes.getByRole("button", { name: "Fit all runs" }).click();
  await expect(chart.notes).not.toContainText("off the scale");
  await expect(chart.notes).toContainText("Fit most runs");
});
