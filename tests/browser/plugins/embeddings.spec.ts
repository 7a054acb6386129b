import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drag, expect, plugins, test, values } from "../harness";
import { patch } from "./pixels";

/** Class `a` is blue, and lies on the left with twice the points of the orange class `b`. */
function addStep(logdir: string, step: number, count: number, turned = false): void {
  const isA = (at: number) => at % 3 > 0;
  const rows = values(count, Number).map((at) => {
    const point = [(isA(at) ? -5 : 10) + Math.sin(at), Math.cos(1.7 * at), 0];
    return (turned ? point.toReversed().map((number) => -number) : point).join("\t");
  });
  const labels = values(count, Number).map((at) => `${isA(at) ? "a" : "b"}\tpoint ${at}`);
  writeFileSync(join(logdir, `${step}.tsv`), rows.join("\n"));
  writeFileSync(join(logdir, `labels-${step}.tsv`), ["class\tname", ...labels].join("\n"));
  appendFileSync(
    join(logdir, "projector_config.pbtxt"),
    `embeddings { tensor_name: "t:${step}" tensor_path: "${step}.tsv" metadata_path: "labels-${step}.tsv" }\n`,
  );
}

test("many points are coloured, panned, lassoed, searched and followed live @firefox", async ({
  page,
  open,
  logdir,
}) => {
  addStep(logdir, 1, 6000);
  await open(logdir);
  const plot = page.getByRole("application", { name: "A projection of 6,000 points" });
  const [blue, orange] = [
    () => patch(plot.locator("canvas"), "blue"),
    () => patch(plot.locator("canvas"), "red"),
  ];
  await expect.poll(async () => (await blue()).x).toBeLessThan(0.15);
  expect((await orange()).x).toBeGreaterThan(0.85);
  await drag(plot, [0.5, 0.5], [0.5, 0.25]);
  await expect.poll(async () => (await blue()).y).toBeCloseTo(0.25, 1);
  await page.getByRole("button", { name: "Reset the zoom" }).click();

  await page.getByRole("button", { name: /^Lasso/ }).click();
  await drag(plot, [0.6, 0.2], [0.995, 0.2], [0.995, 0.8], [0.6, 0.8]);
  const listed = page.getByRole("region", { name: "Selected points" });
  await expect(listed.getByRole("heading")).toHaveText("2,000 points");
  await expect.poll(async () => (await blue()).share).toBe(0);

  addStep(logdir, 2, 6000, true);
  await expect(page.getByLabel("Step", { exact: true })).toHaveValue("1");
  await expect(page.getByRole("status").last()).toContainText("6,000 points of 3 dimensions");
  await expect(listed.getByRole("heading")).toHaveText("2,000 points");
  await page.getByLabel("Search the labels").fill("point 599.$");
  await expect(listed.getByRole("listitem")).toHaveCount(10);
});

test("a point's neighbours and thumbnails are shown, and a link brings them back", async ({
  page,
  open,
}) => {
  const expected = JSON.parse(readFileSync(plugins("../expected/pytorch.json"), "utf8"));
  await open(plugins("pytorch"), "view=embeddings&embedding-search=digit+7");
  await page.getByRole("button", { name: "digit 7", exact: true }).click();
  await page.getByLabel("Distance").selectOption("Euclidean");
  await expect(page).toHaveURL(/point=7.*distance=euclidean/);
  await page.reload();
  const first = page.getByRole("region", { name: "Neighbours" }).getByRole("listitem").first();
  const [index, distance] = expected.euclidean[0];
  await expect(first).toHaveText(`digit ${index}${+distance.toPrecision(3)}`);
  await expect(first.locator(".thumbnail")).toHaveCSS("background-image", /blob:/);
  await page.getByRole("button", { name: "Close the neighbours" }).click();
  await page.getByLabel("Search the labels").fill("");
  await page.getByLabel("Colour", { exact: true }).selectOption("ink");
  await expect(page.locator(".embedding-ramp")).toBeVisible();
});

test("t-SNE shows its progress, and can be cancelled", async ({ page, open, logdir }) => {
  addStep(logdir, 1, 9000);
  await open(logdir, "projection=tsne");
  await expect(page.getByRole("progressbar", { name: "t-SNE" })).toBeVisible();
  const cancelled = page.waitForResponse("**/api/embeddings/cancel");
  await page.getByRole("button", { name: "Cancel" }).click();
  await cancelled;
  await expect(page.getByText("of the variance")).toBeVisible();
});

test("the first page loads none of the code for these views, and is under 150 kB", async ({
  page,
  open,
}) => {
  const loaded = () =>
    page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.toJSON()));
  const scripts = async () => (await loaded()).filter(({ name }) => name.endsWith(".js"));
  await open(plugins("pytorch"), "tags=loss");
  await page.locator(".u-over").first().waitFor();
  expect(await scripts()).toHaveLength(1);
  expect((await loaded()).reduce((sum, { transferSize }) => sum + transferSize, 0)).toBeLessThan(
    150_000,
  );
  await page.getByRole("button", { name: "Embeddings" }).click();
  await page.getByRole("application").waitFor();
  expect((await scripts()).length).toBeGreaterThan(1);
});
