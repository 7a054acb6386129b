import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, fault, fixture, Log, test } from "../harness";
import { Chart } from "../harness/chart";
import { GraphPage } from "./view";

test("a chart leads to its node in whichever ticked run has the tag", async ({
  page,
  open,
  logdir,
}) => {
  cpSync(fault("autoencoder"), join(logdir, "autoencoder"), { recursive: true });
  cpSync(fault("module-dict"), join(logdir, "gpt"), { recursive: true });
  await open(logdir);
  const graph = new GraphPage(page);
  for (const [tag, run, node, name] of [
    ["transformer.h.3.fc.weight", "gpt", "GPT/Block[3]/Linear[fc]", "transformer.h.3.fc"],
    ["dec.1.weight", "autoencoder", "AE/Linear[dec.1]", "dec.1"],
  ] as const) {
    await graph.press("Curves");
    await page.getByLabel("Filter tags").fill(tag);
    const chart = await new Chart(page, `grad_norm/${tag}`).drawn();
    await chart.card.getByTitle("Show on the graph").waitFor({ state: "attached" });
    await chart.press("Show on the graph");
    await expect(page).toHaveURL(new RegExp(`graph-run=${run}`));
    await expect(graph.node(node)).toHaveClass(/selected/);
    await expect(graph.node(node)).toBeInViewport();
    await expect(graph.panel).toContainText(`Name${name}ClassLinear`);
  }
});

test("the address holds the run, so a new run does not take its place", async ({
  page,
  open,
  logdir,
}) => {
  new Log(join(logdir, "b")).graph(["first", "Const"]).curve("loss", [1, 2]).flush();
  await open(logdir);
  const graph = new GraphPage(page);
  await graph.press("Graph");
  await expect(page).toHaveURL(/graph-run=b/);
  new Log(join(logdir, "a")).graph(["second", "Const"]).flush();
  await expect(page.getByRole("combobox", { name: "Run" }).getByRole("option")).toHaveCount(2);
  await expect(graph.node("first")).toBeVisible();

  await page.goBack();
  await new Chart(page, "loss").drawn();
});

test("Enter waits for the matches of the text in the search box", async ({ page, open }) => {
  await open(fixture("torch-resnet18-graph"), "view=graph");
  const graph = new GraphPage(page);
  const search = page.getByRole("searchbox", { name: "Find a node or op type" });
  await search.fill("layer1");
  await expect(page.locator("#graph-matches").getByRole("option").first()).toContainText("layer1");

  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/api/graph/search", async (route) => {
    await released;
    await route.continue();
  });
  await search.fill("layer3.1.conv2");
  await search.press("Enter");
  await expect(search).toBeFocused();
  await expect(graph.canvas.locator(".selected")).toHaveCount(0);
  release();
  const wanted = graph.node("ResNet/Sequential[layer3]/BasicBlock[1]/Conv2d[conv2]");
  await expect(wanted).toHaveClass(/selected/);
  await expect(graph.panel).toContainText("layer3.1.conv2");
});
