import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, run, test } from "./harness";
import { Chart, colorOf } from "./harness/chart";

test("start board, train, and see the curve grow", async ({ page, open, logdir }) => {
  const log = join(logdir, "not-there-yet");
  await open(log);
  const help = page.locator(".no-data");
  for (const text of [log, "SummaryWriter", "FileWriter"]) await expect(help).toContainText(text);

  await run("examples/linear", join(log, "first"));
  const chart = await new Chart(page, "loss").drawn();
  await expect.poll(async () => (await chart.read(1))[0]?.step).toBe("999");
  const [start] = await chart.read(0, 1);
  expect(start?.step).toBe("0");
  expect(Number(start?.value)).toBeGreaterThan(1);

  // Training ends too quickly to observe halfway, so a second run gets the same bytes in two parts.
  const [name = ""] = readdirSync(join(log, "first"));
  const bytes = readFileSync(join(log, "first", name));
  const [file, cut] = [join(log, "second", name), bytes.length - 15_001];
  mkdirSync(dirname(file));
  appendFileSync(file, bytes.subarray(0, cut));
  await page.getByLabel("first", { exact: true }).uncheck();
  await chart.drawn(await colorOf(page, "second"));
  const lastStep = async () => Number((await chart.read(1))[0]?.step);
  expect(await lastStep()).toBeLessThan(900);
  appendFileSync(file, bytes.subarray(cut));
  await expect.poll(lastStep).toBe(999);
  expect(await chart.reach("right")).toBeGreaterThan(0.99);
  await expect(page.getByText("2 live")).toBeVisible();
});
