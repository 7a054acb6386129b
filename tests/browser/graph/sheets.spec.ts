/** The drawing that `scopeboard.graph` shows in a notebook, and `board graph` writes as HTML. */
import { expect, fixture, type Locator, run, test } from "../harness";

const draw = () => run("board", "graph", fixture("tf1-mnist-cnn"), "--run=train", "--format=html");

const button = (drawing: Locator, name: string) =>
  drawing.getByRole("button", { name, exact: true });

test("scopes open and close, in each drawing by itself @firefox", async ({ page }) => {
  const html = await draw();
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  // A notebook inserts its outputs like this.
  await page.evaluate((html) => {
    document.body.innerHTML = html + html;
  }, html);
  const drawings = page.locator(".scopeboard-sheets");
  const [first, second] = [drawings.first(), drawings.last()];
  const place = second.getByRole("navigation");

  await button(second, "Open conv1").click();
  await button(second, "Open weights").click();
  await expect(place).toHaveText("Top level › conv1 › weights Close");
  await expect(second.locator('[data-id="conv1/weights/truncated_normal"]')).toBeVisible();
  await expect(second.locator('[data-id="conv2"]')).toBeHidden();
  await expect(first.locator('[data-id="conv2"]')).toBeVisible();

  await page.keyboard.press("Enter");
  await expect(place).toHaveText("Top level › conv1 Close");
  await expect(button(second, "Open weights")).toBeFocused();
  await button(second, "Top level").click();
  await expect(second.locator('[data-id="conv2"]')).toBeVisible();
  expect(requests).toEqual([]);
});

test("it takes the system's theme, unless JupyterLab has its own", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setContent(await draw());
  const paper = page.locator(".paper").first();
  await expect(paper).toHaveCSS("fill", "rgb(25, 28, 34)");
  await page.evaluate(() => document.body.setAttribute("data-jp-theme-light", "true"));
  await expect(paper).toHaveCSS("fill", "rgb(255, 255, 255)");
});

test("it stays hidden in a viewer that removes style sheets", async ({ page }) => {
  await page.setContent((await draw()).replaceAll(/<style>.*?<\/style>/gs, ""));
  await expect(page.locator(".scopeboard-sheets")).toBeHidden();
});
