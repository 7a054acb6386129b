/** The editor of derived series. */
import { join } from "node:path";
import { completions } from "../../web/client/derived/completion";
import { expect, Log, test } from "./harness";
import { Chart } from "./harness/chart";

test("completion replaces what is at the cursor", () => {
  const tags = ["eval/loss", 'a"b\\', "epoch"];
  const functions = [{ name: "exp", description: "" }];
  const offered = (text: string) =>
    completions(text.replace("|", ""), text.indexOf("|"), tags, functions).map(
      ({ text, cursor }) => `${text.slice(0, cursor)}|${text.slice(cursor)}`,
    );
  expect(offered("ex|")).toEqual(["exp(|"]);
  expect(offered("exp(LO|)")).toEqual(['exp("eval/loss"|)']);
  expect(offered('1 - "eval/|x" * 2')).toEqual(['1 - "eval/loss"| * 2']);
  expect(offered('exp("b|)')).toEqual(['exp("a\\"b\\\\"|)']);
  expect(offered('"epoch" * |')).toHaveLength(6);
  for (const complete of ['"epoch"|', "1e|", "exp(1)|", "step|"])
    expect(offered(complete), complete).toEqual([]);
});

test("a series is typed with completion, follows the log, and is renamed and deleted", async ({
  page,
  open,
  logdir,
}) => {
  const log = new Log(join(logdir, "a")).curve("eval/loss", [9, 4]).flush();
  await open(logdir, "smooth=0");
  const menu = page.getByRole("button", { name: "Derived series" });
  const [expression, panel] = [page.getByLabel("Expression"), page.getByRole("dialog")];
  await menu.click();
  await page.keyboard.type("root");
  await page.keyboard.press("Tab");
  await page.keyboard.type("sq");
  await expect(panel.getByRole("option")).toHaveText([/^sqrt\(/]);
  await page.keyboard.type("\nlos\n");
  await expect(expression).toHaveValue('sqrt("eval/loss"');
  await page.keyboard.press("Enter");
  await expect(panel.locator("mark")).toHaveText("(");
  await expect(panel).toContainText("This ( is not closed.");
  await page.keyboard.type(")");
  await expect(panel).toContainText("Applies to 1 of 1 runs.");
  await page.keyboard.press("Enter");

  const last = (name: string) => new Chart(page, name).card.first().getByTitle("Last value");
  await expect(last("root")).toHaveText("2");
  log.curve("eval/loss", [1], 2).flush();
  await expect(last("root")).toHaveText("1");

  await menu.click();
  await page.getByRole("button", { name: "Change root" }).click();
  await panel.getByLabel("Name").fill("<b>half");
  await expression.fill('"eval/loss" / 2');
  await page.keyboard.press("Enter");
  await expect(last("<b>half")).toHaveText("0.5");
  await expect(new Chart(page, "root").card).toHaveCount(0);

  await page.reload();
  await menu.click();
  await page.getByRole("button", { name: "Delete <b>half" }).click();
  await expect(new Chart(page, "<b>half").card).toHaveCount(0);
});
