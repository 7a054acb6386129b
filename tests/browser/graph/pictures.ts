/** Makes the pictures in docs/graphs.md: `npx playwright test --config=tools.config.ts --project=graph-pictures`. */
import { join } from "node:path";
import { fixture, root, test } from "../harness";
import { GraphPage } from "./view";

const BLOCK = "ResNet/Sequential[layer2]/BasicBlock[0]";
const LAYER = "encoder/layer_0";
const PICTURES = [
  {
    name: "graph-transformer",
    logdir: "tf1-big-graph",
    colorScheme: "light",
    open: ["encoder", "encoder/layer_[0-23]", LAYER, `${LAYER}/attention`],
    node: `${LAYER}/attention/MatMul`,
  },
  {
    name: "graph-resnet",
    logdir: "torch-resnet18-graph",
    colorScheme: "dark",
    open: ["ResNet/Sequential[layer2]", BLOCK, `${BLOCK}/Conv2d[conv1]`],
    node: `${BLOCK}/BatchNorm2d[bn1]`,
  },
] as const;

for (const { name, logdir, colorScheme, open: scopes, node } of PICTURES) {
  test(name, async ({ page, open }) => {
    await page.emulateMedia({ colorScheme });
    await open(fixture(logdir), `open=${scopes.join(",")}&node=${node}`);
    const graph = new GraphPage(page);
    await graph.box(node);
    await graph.panel.getByLabel("Inputs").waitFor();
    await page.locator("main").screenshot({ path: join(root, "docs/images", `${name}.png`) });
  });
}
