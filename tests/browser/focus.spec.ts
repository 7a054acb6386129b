/** The keyboard keeps its place, and an empty view says why it is empty. */
import { join } from "node:path";
import { expect, fixture, Log, type Page, submit, test, values } from "./harness";
import { Chart } from "./harness/chart";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

test("the focus follows a card to full size and back @firefox", async ({ page, open, logdir }) => {
  new Log(logdir).curve("a", [1, 2]).curve("b", values(50, Math.sqrt)).flush();
  await open(logdir);
  const { card } = await new Chart(page, "b").drawn();
  await card.getByRole("button", { name: "Full size" }).press("Enter");
  await expect(button(page, "Leave full size")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(card.getByRole("button", { name: "Full size" })).toBeFocused();

  await card.getByRole("application").press("+");
  await card.getByRole("button", { name: /reset/i }).press("Enter");
  await expect(card.getByRole("application")).toBeFocused();
});

test("Tab reaches every card, though only those in view exist", async ({ page, open, logdir }) => {
  const log = new Log(logdir);
  for (let tag = 0; tag < 12; tag++) log.curve(`t${tag}`, [1, 2]);
  log.flush();
  await open(logdir, "size=large");
  await button(page, "Pin").first().focus();
  const seen = new Set<string | null | undefined>();
  for (let press = 0; press < 120 && !seen.has("t11"); press++) {
    await page.keyboard.press("Tab");
    seen.add(await page.evaluate(() => document.activeElement?.closest("article")?.ariaLabel));
  }
  expect([...seen]).toEqual(Array.from({ length: 12 }, (_, tag) => `t${tag}`));
});

test("a row keeps the focus when a live run moves it @firefox", async ({ page, open, logdir }) => {
  const logs = ["a", "b", "c", "d"].map((name, at) =>
    new Log(join(logdir, name)).curve("loss", [at]).flush(),
  );
  await open(logdir, "view=runs&sort=last:loss");
  const tick = page.getByRole("table").getByLabel("a", { exact: true });
  await tick.focus();
  logs[0]?.curve("loss", [9], 1).flush();
  await expect(page.getByRole("rowheader")).toHaveText(["b", "c", "d", "a"]);
  await expect(tick).toBeFocused();

  await page.getByRole("heading", { name: "Scopeboard" }).click();
  logs[0]?.curve("loss", [0], 2).flush();
  await expect(page.getByRole("rowheader")).toHaveText(["a", "b", "c", "d"]);
  await expect(tick).not.toBeFocused();
});

test("an empty view names the cause, and its button removes it", async ({ page, open, logdir }) => {
  new Log(join(logdir, "one")).curve("loss", [1, 2]).flush();
  new Log(join(logdir, "two")).curve("loss", [1, 2]).curve("reward", [1, 2]).flush();
  const { url } = await open(logdir);
  const cases = [
    ["tags=loss&runs=only:", "No run is selected.", "Select 2 runs"],
    ["tags=loss&search=x", "No run matches the search “x”.", "Clear the search"],
    [
      "search=one&runs=only:two",
      "No run that matches the search “one” is selected.",
      "Select 1 run",
    ],
    ["tags=x", "No tag matches the filter “x”.", "Clear the filter"],
    [
      "tags=rew&search=one",
      "No selected run has a tag that matches “rew”.",
      "Select the runs that do",
    ],
    ["pins=reward&runs=only:one", "No selected run has this tag.", "Select the runs that do"],
    ["view=findings&runs=only:", "No run is selected.", "Select 2 runs"],
    ["view=runs&where=one&search=x", "No run matches the search “x”.", "Clear the search"],
    [
      "view=runs&where=one&search=two",
      "The search “two” hides every run that matches the filter.",
      "Clear the search",
    ],
    ["view=runs&where=x", "No run matches the filter “x”.", "Clear the filter"],
  ] as const;
  for (const [fragment, cause, action] of cases) {
    await page.goto(`${url}#${fragment}`);
    await expect(page.locator(".empty p")).toHaveText(cause);
    await button(page, action).press("Enter");
    await expect(page.locator(".empty")).toHaveCount(0);
    await expect(page.locator("main:focus-within")).toBeVisible();
  }
});

test("a number field says why it refuses a text @firefox", async ({ page, open }) => {
  await open(fixture("sb3"), "tags=ep_rew");
  const field = page.getByLabel("Smoothing window in steps");
  await submit(field, "1,000");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("alert")).toHaveText("“1,000” has two readings. Type 1000 or 1.000.");
  await submit(field, "2,5");
  await expect(page.getByRole("alert")).toHaveText("The window is a whole number of steps.");
  await field.press("Escape");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await submit(page.getByLabel("Smoothing weight"), "0,001");
  await expect(page).toHaveURL(/smooth=0\.001/);
});
