/** User actions that Playwright cannot perform or observe in Firefox through WebDriver BiDi. */
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, type Locator, type Page } from "@playwright/test";
import { FIREFOX_DOWNLOADS } from "./browsers";

const inFirefox = (page: Page) => page.context().browser()?.browserType().name() === "firefox";

/** In Firefox, Playwright sends two single clicks, so the `dblclick` event is dispatched here. */
export async function doubleClick(page: Page, x: number, y: number): Promise<void> {
  await page.mouse.dblclick(x, y);
  if (!inFirefox(page)) return;
  await page.evaluate(
    (init) =>
      document
        .elementFromPoint(init.clientX, init.clientY)
        ?.dispatchEvent(new MouseEvent("dblclick", init)),
    { clientX: x, clientY: y, bubbles: true },
  );
}

/** Replaces a field's text and presses Enter. After `fill`, Firefox would send no `change` event. */
export async function submit(field: Locator, text: string): Promise<void> {
  await field.selectText();
  await field.pressSequentially(text);
  await field.press("Enter");
}

/** Clicks a button, and returns the file that the browser saved. */
export async function download(button: Locator): Promise<{ name: string; bytes: Buffer }> {
  if (!inFirefox(button.page())) {
    const [file] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
    return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
  }
  // Playwright reports no download of a blob in Firefox, so this watches the folder.
  await button.click();
  const pathOf = (name: string) => join(FIREFOX_DOWNLOADS, name);
  const isComplete = (name: string) => !name.endsWith(".part") && statSync(pathOf(name)).size > 0;
  await expect(() =>
    expect(readdirSync(FIREFOX_DOWNLOADS).map(isComplete)).toEqual([true]),
  ).toPass();
  const [name = ""] = readdirSync(FIREFOX_DOWNLOADS);
  const bytes = readFileSync(pathOf(name));
  rmSync(pathOf(name));
  return { name, bytes };
}

/** Drags through positions that are shares of the element's width and height. */
export async function drag(element: Locator, ...path: [number, number][]): Promise<void> {
  const [box, { mouse }] = [await element.boundingBox(), element.page()];
  if (!box) throw new Error("the element is not shown");
  for (const [index, [x, y]] of path.entries()) {
    await mouse.move(box.x + x * box.width, box.y + y * box.height, { steps: 2 });
    if (index === 0) await mouse.down();
  }
  await mouse.up();
}
