/** Makes every picture in docs/images: `npm run screenshots`. It needs `pngquant`. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { GraphPage } from "./graph/view";
import { fixture, model, type Page, plugins, program, root, run, test, tracker } from "./harness";
import { Chart } from "./harness/chart";

const image = (name: string) => join(root, "docs/images", name);

test.use({ viewport: { width: 1360, height: 720 }, deviceScaleFactor: 1.5 });

/** Hides the logdir's path, which depends on the machine. */
async function saveScreenshot(page: Page, name: string): Promise<void> {
  await page.waitForTimeout(1500);
  const input = await page.screenshot({ style: ".logdir { visibility: hidden }" });
  writeFileSync(image(name), execFileSync("pngquant", ["--nofs", "--speed=1", "-"], { input }));
}

test("overview", async ({ page, open }) => {
  const pins = "pins=rollout/ep_rew_mean,train/entropy_loss,train/value_loss";
  await open(fixture("sb3"), `group=seed&tags=approx_kl|explained|policy_grad&${pins}`);
  await (await new Chart(page, "train/explained_variance").drawn()).point(0.62, 0.6);
  await saveScreenshot(page, "overview.png");
});

test("restarts", async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 1100, height: 520 });
  await open(fixture("resumed"), "runs=only:purge-step&full=loss,val_loss&smooth=0.4");
  await new Chart(page, "loss, val_loss").drawn();
  await saveScreenshot(page, "restarts.png");
});

test("runs table", async ({ page, open }) => {
  await page.setViewportSize({ width: 1360, height: 540 });
  await open(fixture("tf2-summary/hparams"), "view=runs&search=run&sort=-last:accuracy");
  await page.locator(".parallel path.row").first().waitFor({ state: "attached" });
  await saveScreenshot(page, "runs.png");
});

test("results table", async ({ page, open }) => {
  await page.setViewportSize({ width: 1440, height: 420 });
  const choices = "group=seed&result=at-best:val/loss";
  await open(tracker("lightning-hydra"), `view=runs&table=results&${choices}`);
  await page.locator(".importance .summary").waitFor();
  await saveScreenshot(page, "results.png");
});

test("media", async ({ page, open }) => {
  const pins = [
    "~~!histograms:fc.weight",
    "~~!images:batch",
    "~~!text:notes/text_summary",
    "~~!pr_curves:pr",
  ];
  await page.setViewportSize({ width: 1360, height: 650 });
  await open(
    fixture("torch-writer/run"),
    `tags=^$&pins=~~!layout:Losses~cband,${pins},~~!audio:tone`,
  );
  await saveScreenshot(page, "media.png");
});

test("figure", async () => {
  const choice = [
    ...["--group=seed", "--panel=rollout/ep_rew_mean", "--panel=train/loss", "--log-y=2"],
    ...["--x-label=Environment steps", "--y-label=Episode return", "--y-label=Loss"],
    ...["--legend=ppo_lr0.0003=PPO, α = 0.0003", "--legend=ppo_lr0.003=PPO, α = 0.003"],
  ];
  await run("board", "plot", fixture("sb3"), ...choice, "-o", image("figure.svg"));
});

const BLOCK = "ResNet/Sequential[layer2]/BasicBlock[0]";
const LAYER = "encoder/layer_0";
const GRAPHS = [
  {
    name: "graph",
    logdir: "tf1-big-graph",
    colorScheme: "light",
    scopes: ["encoder", "encoder/layer_[0-23]", LAYER, `${LAYER}/attention`],
    node: `${LAYER}/attention/MatMul`,
  },
  {
    name: "graph-resnet",
    logdir: "torch-resnet18-graph",
    colorScheme: "dark",
    scopes: ["ResNet/Sequential[layer2]", BLOCK, `${BLOCK}/Conv2d[conv1]`],
    node: `${BLOCK}/BatchNorm2d[bn1]`,
  },
] as const;

for (const { name, logdir, colorScheme, scopes, node } of GRAPHS) {
  test(name, async ({ page, open }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width: 1360, height: 820 });
    await open(fixture(logdir), `open=${scopes.join(",")}&node=${node}`);
    const graph = new GraphPage(page);
    await graph.box(node);
    await graph.press("Hide the run list");
    await graph.panel.getByLabel("Inputs").waitFor();
    await saveScreenshot(page, `${name}.png`);
  });
}

test("model", async ({ page, open }) => {
  await page.setViewportSize({ width: 1200, height: 820 });
  await open(model("gpt_dynamo.onnx"), "node=m/transformer/wte");
  await new GraphPage(page).panel.getByLabel("Values").waitFor();
  await saveScreenshot(page, "model.png");
});

test("watch", async ({ page, open, logdir }) => {
  const script = [join(root, "python/examples/resnet.py"), join(logdir, "resnet")];
  const env = { ...process.env, PYTHONPATH: join(root, "python") };
  execFileSync(program("../venv/bin/python"), script, { env });
  await page.setViewportSize({ width: 1360, height: 820 });
  await open(logdir, "view=graph&family=gradients&node=ResNet/layer2");
  await new GraphPage(page).press("Hide the run list");
  await saveScreenshot(page, "watch.png");
});

test("answers", async ({ page, serve, logdir }) => {
  const runs = join(logdir, "failures");
  await run("examples/failures", runs, "0..2");
  const { url } = await serve(runs);
  await page.setViewportSize({ width: 1200, height: 780 });
  const views = {
    findings: "view=findings&finding=overfitting,overfitting/1,validation/loss,110",
    gradients: "view=graph&graph-run=vanishing/0&family=gradients&open=layer[1-8]",
    compare: "view=compare&a=healthy/0&b=diverged/0",
  };
  for (const [name, view] of Object.entries(views)) {
    await page.goto(`${url}#${view}`);
    await saveScreenshot(page, `${name}.png`);
  }
  const report = join(logdir, "report.html");
  await run(
    "board",
    "report",
    runs,
    "--run=^(healthy|overfitting|spike)/0",
    "--tag=loss",
    "-o",
    report,
  );
  await page.goto(pathToFileURL(report).href);
  await saveScreenshot(page, "report.png");
});

test("embeddings", async ({ page, open }) => {
  await open(plugins("pytorch"), "view=embeddings&projection=tsne&perplexity=5");
  await page.getByText("· t-SNE").waitFor();
  await saveScreenshot(page, "embeddings.png");
});

test("profile", async ({ page, open }) => {
  await open(plugins("pytorch"), "view=profile");
  await page.getByText("Python calls").waitFor();
  await saveScreenshot(page, "profile.png");
});

test("tables", async ({ page, open }) => {
  await page.setViewportSize({ width: 1200, height: 380 });
  await open(plugins("trackers"), "runs=only:base,tuned&full=~!tables:samples");
  await page.getByLabel("Beside").selectOption("tuned");
  await page.getByPlaceholder("Filter: words").fill("what");
  await saveScreenshot(page, "tables.png");
});
