import { download, expect, fault, Log, type Page, test } from "../harness";
import { GraphPage } from "./view";

async function menuItem(page: Page, format: string) {
  await page.getByRole("button", { name: "Save the graph" }).click();
  return page.getByRole("button", { name: format });
}

test("a saved drawing has the legend of the family that colours it", async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(fault("nan-between-stops"), "view=graph&family=gradients&family-step=702");
  await expect(page.locator(".family-bar")).toContainText("step 702");
  await expect(new GraphPage(page).canvas.locator(".shade.broken")).toHaveCount(1);
  const [least, most] = (await page.locator(".family-bar .control").innerText()).split(/[\n,]+/);
  const { bytes } = await download(await menuItem(page, "SVG"));

  await page.goto(`data:image/svg+xml;base64,${bytes.toString("base64")}`);
  const texts = page.locator(".family-legend text");
  await expect(texts.first()).toContainText("grad_norm/* at step 702");
  await expect(texts.nth(1)).toHaveText(most ?? "");
  await expect(texts.nth(5)).toHaveText(least ?? "");
  await expect(texts.nth(6)).toHaveText("NaN or infinite");
  const [last, whole] = [await texts.last().boundingBox(), await page.locator("svg").boundingBox()];
  expect((last?.y ?? Infinity) + (last?.height ?? 0)).toBeLessThan(whole?.height ?? 0);
  const ground = await page
    .locator(".nodes .scope .face")
    .first()
    .evaluate((face) => getComputedStyle(face).fill);
  await expect(page.locator(".family-legend rect").first()).toHaveCSS("fill", ground);
  await expect(page.getByText("Built alike")).toHaveCount(0);
});

/** Each scope holds a chain of ops, so the open drawing is about 60 pixels tall for each op. */
function chain(logdir: string, scopes: number): void {
  const word = (number: number) => [...`${number}`].map((digit) => "abcdefghij"[+digit]).join("");
  const name = (at: number) => `${word(Math.floor(at / 100))}/op_${word(at)}`;
  const node = (_: unknown, at: number): [string, string, ...string[]] =>
    at === 0 ? [name(at), "Placeholder"] : [name(at), `Op${at}`, name(at - 1)];
  new Log(logdir).graph(...Array.from({ length: 100 * scopes }, node)).flush();
}

test("a large PNG is reduced, and the menu says so", async ({ page, open, logdir }) => {
  chain(logdir, 4);
  await open(logdir, "open-all=1");
  await new GraphPage(page).node("a/op_a").waitFor();
  const item = await menuItem(page, "PNG");
  await expect(item).toHaveText(/reduced to \d\d%/);
  const height = (await download(item)).bytes.readUInt32BE(20);
  expect(Math.abs(height - 16_000)).toBeLessThan(2);
});

test("a PNG that could not be read is refused", async ({ page, open, logdir }) => {
  chain(logdir, 12);
  await open(logdir, "open-all=1");
  await new GraphPage(page).node("a/op_a").waitFor();
  const item = await menuItem(page, "PNG");
  await expect(item).toContainText("too large");
  await item.click();
  await expect(page.getByText("too large for a PNG. Save an SVG")).toBeVisible();
});
