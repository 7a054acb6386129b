/** Logs and controls that the tests of views share. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, Log, type Page, submit, values } from "../harness";

export function addRun(logdir: string, name: string, lr: number): void {
  new Log(join(logdir, name), 1.7e9 + name.length)
    .curve(
      "train/loss",
      values(41, (step) => 100 * lr + 1 / (step + 1)),
    )
    .curve("val/loss", [4, 2, 1, 0.5], 10, 10)
    .curve(
      "acc",
      values(41, (step) => lr + step / 50),
    )
    .curve(
      "epoch",
      values(41, (step) => step >> 3),
    )
    .curve(
      "lr",
      values(41, () => lr),
    )
    .flush();
  writeFileSync(join(logdir, name, "hparams.yaml"), `lr: ${lr}\n`);
}

export function writeSweep(logdir: string): void {
  writeFileSync(join(logdir, "scopeboard.toml"), "version = 1\n");
  const rates = { adam_1: 0.001, adam_2: 0.002, adam_3: 0.02, sgd_1: 0.1, sgd_10: 0.005 };
  for (const [name, lr] of Object.entries(rates)) addRun(logdir, name, lr);
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const menu = (page: Page) => page.getByRole("button", { name: /^Saved views/ });
export const headings = (page: Page) => page.locator(".card-grid h2 .clip");

export async function saveAs(page: Page, name: string): Promise<void> {
  await menu(page).click();
  await submit(page.getByLabel("Name of the view"), name);
  await expect(menu(page)).toHaveText(name);
}
