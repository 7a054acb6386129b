import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, fixture, Log, run, test } from "../harness";
import { GraphPage } from "./view";

test("a new graph replaces the old one live, and the old one can be chosen", async ({
  page,
  open,
  logdir,
}) => {
  await run("examples/flow", logdir);
  await open(logdir);
  const graph = new GraphPage(page);
  await graph.box("multiply_c");
  await run("examples/scopes", logdir);
  await expect.poll(() => graph.ids()).toEqual(["bias", "init", "input", "output", "weight"]);
  await page.getByRole("combobox", { name: "Graph" }).selectOption("graph@1");
  await graph.box("multiply_c");
});

test("new scalars do not redraw the graph", async ({ page, open, logdir }) => {
  cpSync(fixture("tf1-linear"), logdir, { recursive: true });
  await open(logdir, "view=graph");
  const graph = new GraphPage(page);
  await graph.box("output");
  const drawing = await graph.canvas.locator("svg").elementHandle();
  const asked = page.waitForResponse("**/api/graph/choices");
  new Log(logdir, 1.9e9).curve("more", [1, 2]).flush();
  await asked;
  await graph.click("output");
  await expect(graph.panel).toContainText("Holds");
  expect(await drawing?.evaluate((svg) => svg.isConnected)).toBe(true);
});

test("each of Lightning's runs shows its modules", async ({ page, open }) => {
  await open(fixture("lightning"), "view=graph");
  const graph = new GraphPage(page);
  await page.getByRole("combobox", { name: "Run" }).selectOption("version_1");
  await expect(graph.node("Regressor/Sequential[net]")).toContainText("netSequential");
  await expect(graph.node("Regressor/Sequential[net]/ReLU[1]")).toBeInViewport();
});

test("a run with no graph says how to log one", async ({ page, open }) => {
  await open(fixture("two-writers"), "view=graph");
  await expect(page.getByText("No run has logged a graph")).toBeVisible();
});

/** Runs in the page. Returns the texts that overflow their node or their edge label's box. */
function overflowing(svg: SVGSVGElement, font: string): string[] {
  svg.style.fontFamily = font;
  const texts = svg.querySelectorAll<SVGTextElement>(".node > text, .shapes text");
  return [...texts]
    .filter((text) => {
      const box = text.parentElement
        ?.querySelector<SVGRectElement>(".face, .shapes rect")
        ?.getBBox();
      const { x, width } = text.getBBox();
      return !box || x < box.x || x + width > box.x + box.width;
    })
    .map((text) => text.textContent);
}

test("labels fit their boxes in real fonts, CJK too, and markup stays text", async ({
  page,
  logdir,
}) => {
  execFileSync("tar", ["-xf", `${fixture("odd-names")}.tar`, "-C", logdir]);
  const cases = ["tf1-control-flow", "torch-transformer-graph", "tf2-summary/graph"].map(fixture);
  for (const log of [...cases, join(logdir, "odd-names")]) {
    const file = join(logdir, "graph.svg");
    await run("board", "graph", log, "--expand-all", "-o", file);
    await page.goto(pathToFileURL(file).href);
    await expect(page.locator("parsererror, script")).toHaveCount(0);
    for (const font of ["", "DejaVu Sans"]) {
      expect(await page.locator("svg").evaluate(overflowing, font), `${log} ${font}`).toEqual([]);
    }
  }
  await expect(page.locator(".label", { hasText: /\p{Script=Han}/u }).first()).toBeVisible();
});

test("no CSS rule of the other views applies to the drawing", async ({ page, open }) => {
  await open(fixture("tf1-control-flow"), "open=loop&node=a");
  const graph = new GraphPage(page);
  await graph.box("layer_[1-30]");
  const leakingRules = await graph.canvas.locator("svg").evaluate((svg) =>
    [...document.styleSheets]
      .flatMap((sheet) => [...sheet.cssRules])
      .flatMap((rule) => (rule instanceof CSSStyleRule ? [rule.selectorText] : []))
      .filter((selector) => !/^\*$|graph/.test(selector) && svg.querySelector(selector)),
  );
  expect(leakingRules).toEqual([]);
});
