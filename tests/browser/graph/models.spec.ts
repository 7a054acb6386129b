/** Model files in the page. */
import { copyFileSync, cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, Log, model, test } from "../harness";
import { GraphPage } from "./view";

/** A safetensors file of float32 vectors. */
function writeTensors(path: string, tensors: Record<string, number[]>): void {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, values]) => {
    end += 4 * values.length;
    const data_offsets = [end - 4 * values.length, end];
    return [name, { dtype: "F32", shape: [values.length], data_offsets }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const length = new BigUint64Array([BigInt(header.length)]);
  const values = new Float32Array(Object.values(tensors).flat());
  writeFileSync(
    path,
    Buffer.concat([Buffer.from(length.buffer), header, Buffer.from(values.buffer)]),
  );
}

test("a model file opens on its graph, with no views of trainings @firefox", async ({
  page,
  open,
}) => {
  await open(model("gpt_dynamo.onnx"), "view=curves");
  const graph = new GraphPage(page);
  await expect(graph.canvas).toContainText("lm_head");
  await expect(page.getByRole("navigation", { name: "Views" })).toHaveText("Graph");
  await expect(page.getByRole("complementary", { name: "Runs" })).toHaveCount(0);
});

test("a selected weight shows its values, and follows the file", async ({ page, open, logdir }) => {
  const file = join(logdir, "net.safetensors");
  writeTensors(file, { "stem.weight": [-1, 2, 5], "head.weight": [0] });
  await open(file);
  const graph = new GraphPage(page);
  await graph.click("stem");
  const values = graph.panel.getByRole("region", { name: "Values" });
  await expect(values.locator("dd")).toHaveText(["-1 to 5", "2", "0"]);
  writeTensors(file, { "stem.weight": [1, Number.NaN, 2], "tail.weight": [0] });
  await expect(values.locator("dd")).toHaveText(["1 to 2", "1.5", "1"]);
  await graph.box("tail");
});

test("a file that is cut while it is served says so, and recovers", async ({
  page,
  open,
  logdir,
  allowErrors,
}) => {
  allowErrors(/api\/graph/);
  const file = join(logdir, "net.safetensors");
  writeTensors(file, { "stem.weight": [1], "head.weight": [0] });
  await open(file);
  const graph = new GraphPage(page);
  await graph.box("stem");
  writeFileSync(file, "");
  await expect(page.getByRole("alert")).toContainText("empty");
  writeTensors(file, { "body.weight": [1], "head.weight": [0] });
  await graph.box("body");
});

test("the models beside a run are its graphs", async ({ page, open, logdir }) => {
  new Log(logdir).curve("loss", [2, 1]).flush();
  await open(logdir, "view=graph");
  await expect(page.getByText("No run has logged a graph")).toBeVisible();
  writeTensors(join(logdir, "net.safetensors"), { "stem.weight": [1], "head.weight": [0] });
  const graph = new GraphPage(page);
  await graph.box("stem");
  copyFileSync(model("gpt.pt2"), join(logdir, "gpt.pt2"));
  await page.getByRole("combobox", { name: "Graph" }).selectOption({ label: "gpt.pt2" });
  await expect(graph.canvas).toContainText("lm_head");
});

test("two model files can be compared", async ({ page, open, logdir }) => {
  for (const name of ["st_a", "st_b"])
    cpSync(model(`${name}/model.safetensors`), join(logdir, `${name}.safetensors`));
  await open(logdir);
  await page.getByRole("button", { name: "Compare" }).click();
  await expect(page.locator(".differences")).toContainText("c_fc");
  await expect(page.locator(".differences")).not.toContainText("Hyperparameters");
});
