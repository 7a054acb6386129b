import { GraphPage } from "../graph/view";
import { expect, fixture, Log, test, values } from "../harness";
import { Chart } from "../harness/chart";

test("a scope has a sparkline and its cards, and a chart leads back to its node", async ({
  page,
  open,
}) => {
  await open(fixture("tf1-mnist-cnn"), "view=graph");
  const graph = new GraphPage(page);
  await expect(graph.node("cross_entropy").locator(".sparkline title")).toHaveText("loss");
  const heights = await graph
    .node("cross_entropy")
    .locator(".sparkline path")
    .evaluate((path: SVGPathElement) =>
      [0, path.getTotalLength()].map((length) => path.getPointAtLength(length).y),
    );
  expect(
    heights.map((y) => y > 5),
    "the loss falls",
  ).toEqual([false, true]);
  await expect(graph.node("conv1").locator(".sparkline")).toBeVisible();
  await expect(graph.node("pool1").locator(".sparkline")).toHaveCount(0);

  await graph.click("conv1");
  await expect(graph.panel.getByRole("article")).toHaveCount(3);
  await new Chart(page, "conv1/weights/summaries/average").drawn();
  await expect(graph.panel.locator(".ridge").first()).toBeAttached();

  await graph.press("Curves");
  await page.getByLabel("Filter tags").fill("fc2.*largest");
  const chart = await new Chart(page, "fc2/weights/summaries/largest").drawn();
  await chart.card.getByTitle("Show on the graph").waitFor({ state: "attached" });
  await chart.press("Show on the graph");
  await expect(graph.node("fc2/weights")).toHaveClass(/selected/);
  await expect(graph.node("fc2/weights")).toBeInViewport();
});

test("Keras's layers have their histograms", async ({ page, open }) => {
  await open(fixture("keras3-fit"), "view=graph");
  const graph = new GraphPage(page);
  await expect(graph.node("sequential/dense").locator(".sparkline")).toBeVisible();
  await graph.click("sequential/dense");
  await expect(graph.panel.getByRole("heading", { name: /dense.(kernel|bias)/ })).toHaveCount(2);
});

test("with no graph, parameter names give one, on which gradients fade step by step", async ({
  page,
  open,
  logdir,
}) => {
  const layers = ["stem", "body", "head"];
  const log = new Log(logdir);
  for (const [depth, layer] of layers.entries()) {
    log.curve(
      `grad_norm/${layer}.weight`,
      values(3, (step) => 10 ** ((depth - 2) * step)),
    );
    log.curve(`weight_norm/${layer}.weight`, [1, 1, 1]);
  }
  log.flush();
  await open(logdir, "view=graph");
  await page.getByLabel("Colour", { exact: true }).selectOption("grad_norm/*");
  const graph = new GraphPage(page);
  const read = (selector: string) => layers.map((layer) => graph.node(layer).locator(selector));
  const expectShown = async (texts: string[], opacities: string[]) => {
    for (const [index, text] of read(".reading").entries())
      await expect(text).toHaveText(texts[index] ?? "");
    for (const [index, shade] of read(".shade").entries())
      await expect(shade).toHaveCSS("fill-opacity", opacities[index] ?? "");
  };
  await expectShown(["1e-4", "0.01", "1"], ["0", "0.4", "0.8"]);
  await expect(page.locator(".family-bar")).toContainText("logarithmic");

  await page.getByLabel("Step of the colours").fill("1");
  await expect(page).toHaveURL(/family-step=1/);
  await page.reload();
  await expectShown(["0.01", "0.1", "1"], ["0.4", "0.6", "0.8"]);

  await page.getByLabel("Step of the colours").press("End");
  for (const layer of layers)
    log.curve(`grad_norm/${layer}.weight`, [layer === "body" ? Number.NaN : 1], 3);
  log.flush();
  await expect(graph.node("body").locator(".shade.broken")).toBeVisible();
  await page.getByLabel("Colour", { exact: true }).selectOption("Structure");
  await expect(graph.canvas.locator(".shade, .reading")).toHaveCount(0);
});
