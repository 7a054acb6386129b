import { expect, fixture, type Locator, test } from "../harness";
import { GraphPage } from "./view";

const GPT2 = fixture("../models/tb/wrapped");
const TRANSFORMER = "W/GPT2LMHeadModel[m]/GPT2Model[transformer]";
const MASKS = `${TRANSFORMER}/masks and positions`;

const rectOf = (element: Locator) =>
  element.evaluate((one) => one.getBoundingClientRect().toJSON() as DOMRect);

test("a model fits the window at first, and its masks appear on request", async ({
  page,
  open,
}) => {
  await page.setViewportSize({ width: 1440, height: 900 });
  await open(GPT2, "view=graph");
  const graph = new GraphPage(page);
  const [model, canvas] = [await graph.box("W"), await rectOf(graph.canvas)];
  expect(model.top > canvas.top && model.bottom < canvas.bottom).toBe(true);
  await expect(page.locator(".graph-minimap")).toBeHidden();
  const arange = graph.canvas.locator(".label", { hasText: "arange" });
  await expect(arange).toHaveCount(0);

  await graph.doubleClick(MASKS);
  await expect(arange).not.toHaveCount(0);

  await graph.press("Masks and sizes");
  await expect(graph.node(MASKS)).toHaveCount(0);
  await expect(page).toHaveURL(/masks/);
  await page.reload();
  await expect(arange).not.toHaveCount(0);
  await expect(graph.node(MASKS)).toHaveCount(0);
});

test("in a narrow window the minimap lies beside the canvas", async ({ page, open }) => {
  await page.setViewportSize({ width: 800, height: 700 });
  await open(fixture("torch-resnet18-graph"), "view=graph");
  const minimap = page.locator(".graph-minimap");
  await expect(minimap).toBeVisible();
  const [map, canvas] = [await rectOf(minimap), await rectOf(new GraphPage(page).canvas)];
  expect(map.left).toBeGreaterThanOrEqual(canvas.right);
});
