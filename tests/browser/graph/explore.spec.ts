import { doubleClick, download, expect, fixture, type Page, run, test } from "../harness";
import { GraphPage } from "./view";

test("a double-click opens a scope in place, and another closes it @firefox", async ({
  page,
  open,
  logdir,
}) => {
  await run("examples/scopes", logdir);
  await open(logdir);
  const graph = new GraphPage(page);
  const pointer = await graph.point("output");
  expect(await graph.ids()).toEqual(["bias", "init", "input", "output", "weight"]);

  await page.evaluate(() => {
    const { animate } = Element.prototype;
    Element.prototype.animate = function (...args) {
      document.body.dataset.animated = "yes";
      return animate.apply(this, args);
    };
  });
  await doubleClick(page, ...pointer);
  const [mul, add, scope] = [
    await graph.box("output/mul"),
    await graph.box("output/add"),
    await graph.box("output"),
  ];
  expect(scope.top < mul.top && mul.bottom < add.top && add.bottom < scope.bottom).toBe(true);
  expect(pointer[0] > scope.left && pointer[0] < scope.right, "under the pointer").toBe(true);
  expect(pointer[1] > scope.top && pointer[1] < mul.top, "with its title").toBe(true);
  await expect(graph.canvas.locator(".edge")).toHaveCount(4);
  await expect(page.locator("body")).toHaveAttribute("data-animated", "yes");

  await doubleClick(page, ...pointer);
  await expect(graph.node("output/mul")).toHaveCount(0);
});

test("a click shows a node's op, inputs, outputs and attributes", async ({ page, open }) => {
  await open(fixture("tf1-mnist-cnn"), "view=graph&open=conv1,conv1/Wx_plus_b");
  const graph = new GraphPage(page);
  await graph.click("conv1/Wx_plus_b/Conv2D");
  await expect(graph.panel).toContainText(/Op\s*Conv2D\s*Shape\s*\?×28×28×4/);
  await expect(graph.panel).toContainText(/padding\s*"SAME"/);
  await expect(graph.panel.getByLabel("Outputs")).toContainText("conv1/Wx_plus_b/add");
  await graph.panel.getByRole("button", { name: "conv1/weights/Variable/read" }).click();
  await expect(graph.node("conv1/weights/Variable/read")).toHaveClass(/selected/);
});

test("dragging pans, the wheel zooms, the minimap moves and Fit returns @firefox", async ({
  page,
  open,
}) => {
  await open(fixture("tf1-linear"), "view=graph");
  const graph = new GraphPage(page);
  const [start, [x, y]] = [await graph.box("output"), await graph.point("output")];
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 60, y + 40, { steps: 3 });
  await page.mouse.up();
  expect((await graph.box("output")).x).toBeCloseTo(start.x + 60, 0);
  expect(await graph.ids(".selected"), "a drag is no click").toEqual([]);

  const minimap = page.locator(".graph-minimap");
  await expect(minimap).toBeHidden();
  for (let turn = 0; turn < 3; turn++) await page.mouse.wheel(0, -200);
  await expect
    .poll(async () => (await graph.box("output")).width)
    .toBeGreaterThan(2.5 * start.width);
  const zoomed = await graph.box("output");
  expect(Math.abs(zoomed.x + zoomed.width / 3 - (x + 60)), "about the pointer").toBeLessThan(4);
  await minimap.click({ position: { x: 2, y: 2 } });
  expect((await graph.box("output")).y).toBeGreaterThan(zoomed.y + 100);

  await graph.press("Fit");
  expect(await graph.box("output")).toEqual(start);
});

test("search opens what is needed, and the address keeps it @firefox", async ({ page, open }) => {
  await open(fixture("tf1-big-graph"));
  const graph = new GraphPage(page);
  const wanted = "encoder/layer_17/attention/Softmax";
  await graph.box("encoder");
  await page.keyboard.press("/");
  await page.keyboard.type("layer_17 softmax");
  await expect(page.getByRole("option", { selected: true }).first()).toContainText(wanted);
  await page.keyboard.press("Enter");
  await expect(graph.node(wanted)).toBeInViewport();
  await expect(page).toHaveURL(/node=encoder\/layer_17\/attention\/Softmax/);

  await page.reload();
  await expect(graph.node(wanted)).toHaveClass(/selected/);
  await expect(graph.node(wanted)).toBeInViewport();
  await page.goBack();
  await expect(graph.node(wanted)).toHaveCount(0);
});

test("a node that is set aside shows its edges when selected, and can be moved back", async ({
  page,
  open,
}) => {
  await open(fixture("tf1-linear"), "view=graph");
  const graph = new GraphPage(page);
  await graph.click("init");
  await expect(graph.canvas.locator(".revealed .edge.control")).toHaveCount(2);
  await graph.press("Move back");
  await expect(graph.canvas.locator(".edges .edge.control").first()).toHaveCSS(
    "stroke-dasharray",
    "2px, 3px",
  );
  await graph.press("Move aside");
  await expect(graph.node("init")).toHaveClass(/aside/);
});

test("the keyboard selects, opens, traces, and opens and closes all", async ({ page, open }) => {
  await open(fixture("tf1-linear"), "view=graph&node=w");
  const graph = new GraphPage(page);
  await graph.box("w");
  await graph.canvas.focus();
  const selection = () => graph.ids(".node.selected");
  await page.keyboard.press("ArrowDown");
  await expect.poll(selection).toEqual(["output"]);
  await page.keyboard.press("Enter");
  await graph.box("output/mul");
  await page.keyboard.press("ArrowDown");
  await expect.poll(selection).toEqual(["output/mul"]);
  await page.keyboard.press("t");
  await expect.poll(() => graph.ids(".node.upstream")).toEqual(["output/mul", "w", "x"]);
  expect(await graph.ids(".node.downstream")).toEqual(["error", "output/add", "output/mul"]);
  await expect(graph.node("b")).toHaveCSS("opacity", "0.18");
  await page.keyboard.press("u");
  await expect.poll(selection).toEqual(["output"]);

  await page.keyboard.press("o");
  await expect.poll(() => graph.ids(".scope:not(.open)")).toEqual([]);
  await page.keyboard.press("c");
  await expect.poll(() => graph.ids(".open")).toEqual([]);
});

async function saveAs(page: Page, format: string): Promise<Buffer> {
  await page.getByRole("button", { name: "Save the graph" }).click();
  return (await download(page.getByRole("button", { name: `${format} as shown` }))).bytes;
}

test("a drawing is saved as it is shown @firefox", async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(fixture("tf1-mnist-cnn"), "view=graph&open=pool1&node=pool1/Relu");
  const graph = new GraphPage(page);
  await page.getByLabel("Colour", { exact: true }).selectOption("Time");
  await expect(graph.panel).toContainText("Time in step199");
  const fill = await graph
    .node("pool1/Relu")
    .locator(".face")
    .evaluate((face) => getComputedStyle(face).fill);
  const [svg, png] = [await saveAs(page, "SVG"), await saveAs(page, "PNG")];

  await page.goto(`data:image/svg+xml;base64,${svg.toString("base64")}`);
  await expect(page.locator('.selected[data-id="pool1/Relu"] .face')).toHaveCSS("fill", fill);
  await expect(page.getByText("Time in step199")).toBeVisible();
  const width = Number(await page.locator("svg").getAttribute("width"));
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16)]).toEqual(["PNG", 2 * width]);
});

test("the first click requests the drawing, and Back closes the scope", async ({ page, open }) => {
  await open(fixture("tf1-mnist-cnn"), "view=graph");
  const graph = new GraphPage(page);
  const pointer = await graph.point("conv1");
  let requests = 0;
  page.on("request", (request) => {
    if (request.url().endsWith("graph/draw")) requests++;
  });
  await Promise.all([page.waitForResponse("**/graph/draw"), graph.click("conv1")]);
  await expect(graph.node("conv1/weights")).toHaveCount(0);
  await doubleClick(page, ...pointer);
  await expect(graph.node("conv1/weights")).toBeVisible();
  expect(requests).toBe(1);

  await expect(page).toHaveURL(/open=conv1/);
  await page.goBack();
  await expect(graph.node("conv1/weights")).toHaveCount(0);
  await expect(page).toHaveURL(/node=conv1/);
});

test("a drawing that was reached in steps is the same as a new one @firefox", async ({
  page,
  open,
}) => {
  await open(fixture("tf1-control-flow"), "view=graph");
  const graph = new GraphPage(page);
  const markup = async () => {
    const text = await graph.canvas.locator("svg").evaluate((svg) => svg.outerHTML);
    return text.replaceAll("\n", "");
  };
  await expect(graph.canvas.locator(".node").first()).toBeVisible();
  const [closed, count] = [await markup(), (await graph.ids()).length];
  await graph.press("Open all");
  await expect(graph.canvas.locator(".node")).not.toHaveCount(count);
  await expect(page).toHaveURL(/open-all=1/);
  const opened = await markup();
  await page.reload();
  await expect.poll(markup).toBe(opened);
  await graph.press("Close all");
  await expect.poll(markup).toBe(closed);
});
