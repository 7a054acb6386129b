import { cpSync } from "node:fs";
import { join } from "node:path";
import { GraphPage } from "../graph/view";
import { expect, fault, fixture, Log, test, values } from "../harness";
import { Chart } from "../harness/chart";
import { text } from "../media/values";

test("settings, graph and curves are compared @firefox", async ({ page, open, logdir }) => {
  const loss = (from: number) => values(200, (step) => 2 * 0.99 ** Math.min(step, from));
  new Log(join(logdir, "good"))
    .value("config", 0, text('{"lr": 0.1, "seed": 1}'))
    .graph(
      ["x", "Placeholder"],
      ["act", "Relu", "x"],
      ["norm", "LayerNorm", "act"],
      ["out", "Softmax", "norm"],
    )
    .curve("loss", loss(200))
    .curve("epoch", [0, 1])
    .flush();
  new Log(join(logdir, "new"))
    .value("config", 0, text('{"lr": 0.5, "seed": 1}'))
    .graph(
      ["x", "Placeholder"],
      ["act", "Tanh", "x"],
      ["out", "Softmax", "act"],
      ["drop", "Dropout", "out"],
    )
    .curve("loss", loss(100))
    .curve("epoch", [0, 1])
    .curve("extra", [1])
    .flush();
  await open(logdir, "view=compare");
  const settings = page.getByRole("region", { name: "Hyperparameters" }).locator("tbody tr");
  await expect(settings).toHaveText([/lr0.10.5$/]);

  const changes = page.getByRole("region", { name: "Graph changes" });
  const graph = new GraphPage(page);
  const fates = {
    act: ["changed", "#f5a50b"],
    drop: ["added", "#10b981"],
    norm: ["removed", "#ef3b4a"],
  };
  for (const [name, [fate, colour = ""]] of Object.entries(fates)) {
    await expect(changes).toContainText(`${fate}${name}`);
    await expect(graph.node(name).locator(".tint")).toHaveAttribute("fill", colour);
  }
  await expect(changes).toContainText("actRelu → Tanh");
  await changes.getByRole("button", { name: "norm" }).click();
  await expect(graph.node("norm")).toHaveClass(/selected/);

  const curves = page.getByRole("region", { name: "Curves" });
  await expect(curves.locator("tbody tr")).toHaveText([/^loss0.2707 → 0.7321.*1[0-2]\d$/]);
  await expect(curves).toContainText("The same in 1 tag.Only in new: extra");
  const chart = await new Chart(page, "loss").drawn();
  await expect(chart.notes).toHaveText(/they part at 1[0-2]\d/);
  expect(await chart.read(1)).toMatchObject([{ name: "new" }, { name: "good" }]);

  await page.getByRole("button", { name: "Swap the two" }).click();
  await expect(settings).toHaveText([/lr0.50.1$/]);
  await expect(graph.node("norm").locator(".tint")).toHaveAttribute("fill", "#10b981");
  await graph.press("Graph");
  await expect.poll(() => graph.ids()).toEqual(["act", "norm", "out", "x"]);
});

test("a comparison opens on a curve, and not on a single point", async ({ page, open }) => {
  await open(fault("add-hparams"), "view=compare&a=good&b=nan");
  const chart = await new Chart(page, "train/loss").drawn();
  await expect(chart.notes).toContainText("they part at 250");
  await expect(page.getByRole("region", { name: "Curves" }).locator("tbody tr")).toHaveText([
    /^train.loss.*lowest250$/,
    /^val.loss.*lowest250$/,
    /^val.acc.*highest250$/,
    /^hparam.loss.*lowest–$/,
  ]);
});

test("what neither run logged is not called the same", async ({ page, open, logdir }) => {
  for (const [name, last] of Object.entries({ a: 1, b: 2, copy: 1 }))
    new Log(join(logdir, name)).curve("loss", [3, last]).flush();
  await open(logdir, "view=compare");
  await expect(page.locator(".differences > section > h2")).toHaveText([
    "Hyperparameters logged by neither run",
    "Graph logged by neither run",
    "Curves 1 difference",
  ]);
  await page.getByLabel("To", { exact: true }).selectOption("copy");
  await expect(page.getByText("Neither run logged hyperparameters or a graph.")).toBeVisible();
});

test("a run and its copy do not differ, and Keras's folders are one run", async ({
  page,
  open,
  logdir,
}) => {
  for (const name of ["first", "second"])
    cpSync(fixture("keras3-fit"), join(logdir, name), { recursive: true });
  await open(logdir, "view=compare");
  await expect(page.getByText("These two do not differ.")).toBeVisible();
  new Log(join(logdir, "second/train"), 1.9e9).curve("epoch_loss", [9], 100).flush();
  await expect(page.getByRole("button", { name: "train/epoch_loss" })).toBeVisible();
  const chart = await new Chart(page, "train/epoch_loss").drawn();
  expect(await chart.read(1)).toMatchObject([{ name: "second", value: "9" }, { name: "first" }]);
});
