import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  download,
  expect,
  fixture,
  Log,
  type Page,
  run,
  submit,
  test,
  tracker,
  values,
} from "./harness";
import { Chart } from "./harness/chart";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });

async function saved(page: Page, format: string): Promise<Buffer> {
  return (await download(page.getByRole("button", { name: `Download ${format}` }))).bytes;
}

/** The SVG of the preview that has this text. */
async function preview(page: Page, text: string): Promise<string> {
  let svg = "";
  await expect(async () => {
    const source = (await page.getByAltText("The figure").getAttribute("src")) ?? "";
    svg = decodeURIComponent(source.slice(source.indexOf(",") + 1));
    expect(svg).toContain(text);
  }).toPass();
  return svg;
}

/** What `board plot` writes for a view that holds the page's address. */
async function plotted(page: Page, logs: string, folder: string, file: string): Promise<Buffer> {
  const fields = [...new URLSearchParams(new URL(page.url()).hash.slice(1))];
  const lines = fields.map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const [workspace, output] = [join(folder, "workspace.toml"), join(folder, file)];
  writeFileSync(workspace, ["version = 1", "[views.paper]", ...lines].join("\n"));
  await run("board", "plot", logs, `--workspace=${workspace}`, "--view=paper", "-o", output);
  return readFileSync(output);
}

test("a chart becomes a figure of two panels, which board plot draws from its view @firefox", async ({
  page,
  open,
  logdir,
}) => {
  await open(fixture("sb3"), "tags=ep_rew");
  await (await new Chart(page, "rollout/ep_rew_mean").drawn()).press("Download");
  await page.getByRole("button", { name: "PDF" }).click();
  await press(page, "Add a panel");
  await page.getByRole("checkbox", { name: "train/loss", exact: true }).check();
  await page.keyboard.press("Escape");
  await page.getByLabel("Mean and band over seeds").check();
  await page.getByRole("group", { name: "Panel (b)" }).getByLabel("Logarithmic y axis").click();
  await field(page, "y label of (a)").fill("Return, ~mean");
  await field(page, "Legend name of ppo_lr0.003").fill("PPO, быстрый");
  await submit(field(page, "Width of the figure in inches"), "5");
  await field(page, "Title").fill("CartPole & <more>");
  await expect(page).toHaveURL(/figure-title/);

  await page.reload();
  const svg = await preview(page, "CartPole &#38; &#60;more&#62;");
  expect(svg.match(/class="band"/g)).toHaveLength(6);
  expect(svg).toContain('width="480"');
  expect(svg).not.toContain("Smoothing");
  expect(String(await saved(page, "SVG"))).toBe(svg);
  const pdf = await saved(page, "PDF");
  const text = String(execFileSync("pdftotext", ["-", "-"], { input: pdf }));
  for (const words of ["CartPole & <more>", "Return, ~mean", "PPO, быстрый"])
    expect(text).toContain(words);
  expect(pdf.equals(await plotted(page, fixture("sb3"), logdir, "f.pdf"))).toBe(true);
  expect((await saved(page, "PNG")).readUInt32BE(16)).toBe(1500);
});

test("every setting of the editor reaches board plot", async ({ page, open, logdir }) => {
  const logs = tracker("lightning-hydra");
  await open(logs, "view=figure&figure=val/acc,val/loss,epoch&search=seed=0&outliers=1&window=50");
  const panel = (name: string) => page.getByRole("group", { name: `Panel (${name})` });
  await page.getByLabel("Smooth", { exact: true }).check();
  await field(page, "Title of (b)").fill("Losses");
  await panel("b").getByLabel("Limits and tags").click();
  await page.getByRole("checkbox", { name: "train/loss_epoch" }).check();
  await submit(page.getByLabel("Highest y"), "2");
  await page.keyboard.press("Escape");
  await panel("b").getByLabel("Swap with the panel before").click();
  await panel("c").getByLabel("Remove the panel").click();
  await field(page, "Legend name of optim=adam,seed=0").fill("Adam");
  await field(page, "Legend name of val/loss").fill("held out");
  await page.getByLabel("In a row").selectOption("1");
  await page.getByLabel("Lines").selectOption("grey");
  await submit(field(page, "Height of a panel in inches"), "1.5");
  await page.getByLabel("Leave the notes to the caption").check();
  await field(page, "x label of (b)").fill("updates");
  await expect(page).toHaveURL(/updates/);

  const svg = await preview(page, ">updates<");
  for (const text of [">(a) Losses<", ">Adam<", ">held out<", 'height="106"'])
    expect(svg).toContain(text);
  expect(svg).not.toMatch(/seed=1|class="note"|>epoch</);
  await expect(page.getByText("For the caption:").locator("..")).toContainText(
    "Mean over 50 steps",
  );
  expect(String(await plotted(page, logs, logdir, "f.svg"))).toBe(svg);
});

test("the preview starts from the first charts, follows the log, and ignores outliers if asked", async ({
  page,
  open,
  logdir,
}) => {
  const spiked = values(100, (step) => (step === 50 ? 900 : 1 + (step % 2)));
  const log = new Log(join(logdir, "a")).curve("loss", spiked).flush();
  await open(logdir, "view=figure");
  await page.getByRole("button", { name: "Start with the first chart" }).press("Enter");
  expect(await preview(page, ">800<")).not.toContain('class="mark"');
  await page.getByLabel("Ignore outliers").check();
  expect(await preview(page, 'class="mark"')).toContain(">1.4<");
  log.curve("loss", [1], 3000).flush();
  await preview(page, ">3000<");

  await field(page, "Title").fill("\u{10fffd}");
  await expect(page.getByRole("status").filter({ hasText: "no installed font" })).toContainText(
    "Install",
  );
  expect((await saved(page, "PNG")).readUInt32BE(16)).toBe(975);
  await press(page, "Remove the panel");
  await expect(page.getByText("Add a panel to make a figure")).toBeVisible();
});

test("a figure starts with the losses on one panel, on the scale of their chart", async ({
  page,
  open,
}) => {
  await open(tracker("lightning-hydra"), "search=optim=&group=seed");
  await (await new Chart(page, "train/loss_step, val/loss").drawn()).press("Logarithmic y axis");
  await press(page, "Figure");
  await press(page, "Start with the first two charts");
  const losses = page.getByRole("group", { name: "Panel (a)" });
  await expect(losses).toContainText("val/loss");
  await expect(losses.getByLabel("Logarithmic y axis")).toHaveAttribute("aria-pressed", "true");
  expect(await preview(page, "Mean of 3 runs ± standard deviation.<")).toContain(">val/acc<");
});

test("a figure starts with the first screen, without the run that dwarfs the rest", async ({
  page,
  open,
  logdir,
}) => {
  await open(tracker("hf-trainer"), "view=figure");
  await press(page, "Start with the first two charts");
  await expect(page.locator(".figure-panel b")).toHaveText([
    "(a) train/loss, eval/loss",
    "(b) loss, eval_loss",
  ]);
  const svg = await preview(page, "Off the scale (hollow arrowhead): lr_too_high.");
  expect(String(await plotted(page, tracker("hf-trainer"), logdir, "f.svg"))).toBe(svg);
  await page.getByRole("group", { name: "Panel (a)" }).getByLabel("Limits and tags").click();
  await page.getByLabel("Fit most runs").uncheck();
  expect(await preview(page, ">300<")).not.toContain("Off the scale");
});
