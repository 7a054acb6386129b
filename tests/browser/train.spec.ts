import { join } from "node:path";
import { expect, run, test } from "./harness";
import { Chart, colorOf } from "./harness/chart";

test("start board, train, and see the curve", async ({ page, open, logdir }) => {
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

  await run("examples/linear", join(log, "second"));
  await chart.drawn(await colorOf(page, "second"));
  await expect(page.getByText("2 live")).toBeVisible();
});
