/** Makes the manual's pictures of the curves and the runs table: `npm run screenshots`. */
import { join } from "node:path";
import { fixture, type Page, root, run, test } from "./harness";
import { Chart } from "./harness/chart";

const image = (name: string) => join(root, "docs/images", name);

test.use({ viewport: { width: 1400, height: 760 }, deviceScaleFactor: 1.5 });

/** The logdir's path is left out, since it is this machine's. */
async function shoot(page: Page, name: string): Promise<void> {
  await page.waitForTimeout(1500);
  await page.screenshot({ path: image(name), style: ".logdir { visibility: hidden }" });
}

test("overview", async ({ page, open }) => {
  await open(
    fixture("sb3"),
    "group=seed&tags=approx_kl|explained|train/loss&pins=rollout/ep_rew_mean,train/entropy_loss,train/value_loss",
  );
  await new Chart(page, "train/loss").drawn();
  await new Chart(page, "train/explained_variance").point(0.42, 0.6);
  await shoot(page, "overview.png");
});

test("restarts", async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 1100, height: 560 });
  await open(fixture("resumed"), "runs=only:purge-step&full=loss,val_loss&smooth=0.4");
  await (await new Chart(page, "loss, val_loss").drawn()).point(0.52, 0.45);
  await shoot(page, "restarts.png");
});

test("runs table", async ({ page, open }) => {
  await page.setViewportSize({ width: 1400, height: 560 });
  await open(fixture("tf2-summary/hparams"), "view=runs&search=run&sort=-last:accuracy");
  await page.locator(".parallel path.row").first().waitFor({ state: "attached" });
  await shoot(page, "runs.png");
});

test("figure", async () => {
  const choice = ["--tag=rollout/ep_rew_mean", "--group=seed", "--band=sem"];
  await run("board", "plot", fixture("sb3"), ...choice, "-o", image("figure.svg"));
});
