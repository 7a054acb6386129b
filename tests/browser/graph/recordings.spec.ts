import { readFileSync } from "node:fs";
import { expect, Log, model, test } from "../harness";
import { text } from "../media/values";
import { GraphPage } from "./view";

const recording = (name: string) => readFileSync(model(`recorded/${name}.pb`));

test("a recording shows costs, frozen weights, source lines and uncalled modules", async ({
  page,
  open,
  logdir,
}) => {
  new Log(logdir).graphDef(recording("text")).flush();
  await open(logdir, "view=graph");
  const graph = new GraphPage(page);
  await expect(graph.panel).toContainText(/Parameters2,179Trainable2,139Frozen40Multiply-adds23,/);
  await expect(graph.panel).toContainText(
    "never called 1 module, with 27 of the 2,179 parameters: aux.",
  );
  await expect(graph.node("uncalled/aux")).toBeVisible();
  expect(await graph.ids(".node:has(.frozen)")).toEqual(["Text/places"]);

  await graph.click("Text/refine #2");
  await expect(graph.panel).toContainText("Multiply-adds640");
  await expect(graph.panel.getByRole("region", { name: "Source" })).toContainText(
    /make\.py:\d+x = self\.refine\(self\.refine\(x\)\)/,
  );

  await page.getByLabel("Colour", { exact: true }).selectOption("Multiply-adds");
  await expect(graph.node("Text/embed").locator(".tint")).toHaveCount(0);
  await expect(graph.node("Text/head").locator(".tint")).toBeVisible();
});

test("the op that failed is ringed, and so is a scope that hides it", async ({
  page,
  open,
  logdir,
}) => {
  new Log(logdir).graphDef(recording("failed")).flush();
  await open(logdir, "view=graph");
  const graph = new GraphPage(page);
  const op = "Sequential/4/0/linear";
  await expect(graph.node(op).locator(".ring")).toBeVisible();
  await expect(graph.node(op)).toContainText("Inputs: 2×36 float32");

  await page.locator(".banner").getByRole("button", { name: op }).click();
  await expect(graph.panel.getByRole("region", { name: "Error" })).toContainText("2x36 and 30x6");
  await graph.doubleClick("Sequential/4");
  await expect(graph.node("Sequential/4").locator(".ring")).toBeVisible();
});

test("a module shows its own activations, and is ringed if it first gave NaN", async ({
  page,
  open,
  logdir,
}) => {
  new Log(logdir)
    .graphDef(recording("layers"))
    .curve("activation_norm/2", [3])
    .curve("activation_norm/4", [5])
    .curve("activation_norm/4.0", [90])
    .value("first_non_finite", 1, text("4.1"))
    .flush();
  await open(logdir, "view=graph");
  const graph = new GraphPage(page);
  await expect(graph.node("Sequential/4").locator(".first-non-finite")).toBeVisible();
  await page.getByLabel("Colour", { exact: true }).selectOption("activation_norm/*");
  await expect(graph.node("Sequential/2").locator(".reading")).toHaveText("3");
  await expect(graph.node("Sequential/4").locator(".reading")).toHaveText("5");

  await page.locator(".banner").getByRole("button", { name: "4.1" }).click();
  await expect(graph.node("Sequential/4/1").locator(".first-non-finite")).toBeVisible();
});
