import { join } from "node:path";
import { download, expect, fixture, Log, type Page, test, tracker } from "./harness";
import { text } from "./media/values";

const rowNames = (page: Page) => page.getByRole("rowheader");
const headings = (page: Page) => page.getByRole("columnheader");

test("a new user gets means over seeds at the best validation step, as LaTeX", async ({
  page,
  open,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(tracker("lightning-hydra"), "view=runs");
  await page.getByRole("button", { name: "Results" }).press("Enter");
  await expect(page.getByRole("button", { name: "Results" })).toBeFocused();
  await page.getByLabel("Rows", { exact: true }).selectOption("Mean over seeds");
  await page.getByLabel("Value", { exact: true }).selectOption("At the best val/loss");
  await page.getByLabel("Filter rows").fill("seed.[0-2]");
  await page.getByLabel("Sort by val/loss").click();
  await expect(page).toHaveURL(/sort=value:val\/loss/);
  await page.reload();
  await expect(rowNames(page)).toHaveText(["optim=sgd", "optim=adam"]);
  await expect(page.locator("tbody tr > :last-child")).toHaveText([
    "0.432 ± 0.027",
    "0.632 ± 0.040",
  ]);
  await expect(page.locator("tbody tr > .best:last-child")).toHaveText("0.432 ± 0.027");

  await page.getByLabel("Export the table").click();
  const { name, bytes } = await download(page.getByLabel("Download LaTeX"));
  expect(name).toBe("results.tex");
  expect(String(bytes)).toContain(String.raw`\textbf{0.432 $\pm$ 0.027} \\`);
  await page.getByLabel("Copy LaTeX").click();
  await expect(page.getByRole("dialog")).toContainText("Copied as LaTeX");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(String(bytes));
  // As on a page that is served to another machine without TLS.
  await page.evaluate(() => Object.assign(navigator.clipboard, { writeText: undefined }));
  await page.getByLabel("Copy Markdown").click();
  await expect(page.getByRole("dialog")).toContainText("Copied as Markdown");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("**0.432 ± 0.027**");
});

test("the table has the checked runs and the chosen columns @firefox", async ({ page, open }) => {
  await open(fixture("sb3"), "view=runs&table=results&group=seed&runs=hide:DQN_1&result=best");
  await expect(headings(page)).toHaveText(["group", "n", "rollout/ep_rew_mean ↑"]);
  await expect(page.locator("tbody tr > :nth-child(2)")).toHaveText(["2", "3", "3"]);
  await expect(page.getByLabel("Which settings matter")).toContainText("logged no setting");
  await page.getByLabel("Choose tags").click();
  await page.getByRole("dialog").getByLabel("train/approx_kl").check();
  await expect(page.locator("tbody tr").first()).toContainText("–§");
  await expect(page.locator(".results footer")).toContainText(
    "§ No result: DQN_2 (no train/approx_kl)",
  );
});

test("the table follows the logs, and marks a run that goes NaN", async ({
  page,
  open,
  logdir,
}) => {
  const [log] = [1, 2].map((seed) =>
    new Log(join(logdir, `a_seed${seed}`)).curve("loss", [3, seed]).flush(),
  );
  await open(logdir, "view=runs&table=results&group=seed");
  await expect(page.locator("tbody td").last()).toHaveText("1.50 ± 0.71");
  log?.curve("loss", [Number.NaN], 2).flush();
  await expect(page.locator("tbody td").last()).toHaveText("2 (n=1)‡");
  await expect(page.locator(".results footer")).toContainText("a_seed1 (loss is NaN at step 2)");
});

test("settings are ranked, unless there are too few runs", async ({ page, open, logdir }) => {
  for (let run = 0; run < 36; run++) {
    const [power, optim] = [run % 6, Math.floor(run / 6) % 2];
    const settings = { lr: 10 ** -power, optim: ["adam", "sgd"][optim], wd: run % 5, seed: run };
    const loss = (power - 2.4) ** 2 + 1.5 * optim + 0.3 * Math.sin(run * run);
    new Log(join(logdir, `r${run}`))
      .value("args", 0, text(JSON.stringify(settings)))
      .curve("loss", [run === 0 ? Number.NaN : loss])
      .flush();
  }
  await open(logdir, "view=runs&table=results");
  const panel = page.getByLabel("Which settings matter");
  await expect(panel.getByRole("listitem")).toHaveText([/^args.lr\d+%/, /^args.optim\d+%/]);
  await expect(panel).toContainText("No clear effect: args.wd.");
  await expect(panel).toContainText("Ranked worst for a result of NaN: 1 run.");
  await page.getByLabel("Filter rows").fill("seed<5");
  await expect(panel).toContainText("Too few runs to tell");
  await page.getByLabel("Filter rows").fill("");
  await panel.getByRole("button", { name: "args.optim" }).click();
  await expect(page.getByLabel("Scatter x")).toHaveValue("h:args.optim");
});

test("rows and columns are named in place, and the legend has the rows' names", async ({
  page,
  open,
}) => {
  await open(fixture("sb3"), "view=runs&table=results&group=seed&figure=rollout/ep_rew_mean");
  await page.getByLabel("Names of rows and columns").press("Enter");
  await page.getByLabel("Name of DQN").pressSequentially("Ours, v2");
  await page.getByLabel("Heading of rollout/ep_rew_mean").fill("Return");
  await page.keyboard.press("Escape");
  await expect(rowNames(page).first()).toHaveText("Ours, v2");
  await expect(headings(page).last()).toHaveText("Return ↑");
  await page.getByLabel("Export the table").click();
  const { bytes } = await download(page.getByLabel("Download LaTeX"));
  expect(String(bytes)).toMatch(/& Return .*\nOurs, v2 & 3/s);
  await page.getByRole("button", { name: "Figure", exact: true }).click();
  await expect(page.getByLabel("Legend name of DQN")).toHaveValue("Ours, v2");
});

test("a narrow table starts at its left edge, with the results", async ({ page, open }) => {
  await page.setViewportSize({ width: 800, height: 900 });
  await open(tracker("hf-trainer"), "view=runs&table=results&metrics=eval/loss,train/loss");
  await expect(headings(page).nth(1)).toHaveText("eval/loss ↓");
  await expect(headings(page).nth(2)).toBeInViewport({ ratio: 1 });
  expect(await page.locator(".results-box").evaluate((box) => box.scrollLeft)).toBe(0);
});
