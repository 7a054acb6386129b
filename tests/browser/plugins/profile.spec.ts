import { drag, expect, plugins, test } from "../harness";
import { patch } from "./pixels";

test("a step's time is shown by module and op, on a timeline, and on the graph @firefox", async ({
  page,
  open,
}) => {
  await open(plugins("pytorch"), "view=profile&profile-run=wide");
  await expect(page.getByRole("region", { name: "Steps" })).toContainText(
    /The mean of 2 steps.*Waiting for data \d/,
  );
  await page.getByRole("button", { name: /^Step 3/ }).click();
  await page.getByRole("button", { name: "Self CPU", exact: true }).click();
  await expect(page.getByRole("rowheader").first()).toHaveText("Linear_1");
  await page.getByLabel("By", { exact: true }).selectOption("Op");
  await page.getByLabel("Filter ops").fill("aten::addmm");
  await expect(page.getByRole("cell").first()).toHaveText("4");

  // Most of this step is the optimizer's, which is green.
  const timeline = page.locator(".timeline canvas");
  await expect.poll(async () => (await patch(timeline, "blue")).x).toBeLessThan(0.3);
  await timeline.hover({ position: { x: 900, y: 63 } });
  await expect(page.getByRole("tooltip")).toContainText("Optimizer.step#Adam.step");
  const whole = await timeline.getAttribute("aria-label");
  await timeline.press("+");
  await expect(timeline).not.toHaveAttribute("aria-label", whole ?? "");
  const zoomed = await timeline.getAttribute("aria-label");
  await drag(timeline, [0.2, 0.3], [0.4, 0.3]);
  await expect(timeline).not.toHaveAttribute("aria-label", zoomed ?? "");

  await page.getByRole("button", { name: "Show on the graph" }).click();
  await expect(page.locator(".graph-legend")).toContainText("Time in a step, on the CPU");
});

test("a comparison says what got slower", async ({ page, open }) => {
  await open(plugins("pytorch"), "view=compare&a=narrow&b=wide");
  const section = page.getByRole("region", { name: "Time of a step" });
  await expect(section.getByRole("heading")).toContainText("times as slow");
  await expect(section.getByRole("row", { name: /^Linear_1/ }).locator(".slower")).toBeVisible();
});
