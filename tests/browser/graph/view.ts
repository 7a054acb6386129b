/** Drives the graph view as a user would. */
import { doubleClick, expect, type Locator, type Page } from "../harness";

export class GraphPage {
  readonly canvas: Locator;
  readonly panel: Locator;

  constructor(private readonly page: Page) {
    this.canvas = page.getByRole("application", { name: "Graph" });
    this.panel = page.getByRole("complementary", { name: "Details" });
  }

  node(id: string): Locator {
    return this.canvas.locator(`.node[data-id=${JSON.stringify(id)}]`);
  }

  ids(selector = ".node"): Promise<string[]> {
    const read = (nodes: Element[]) =>
      nodes.map((node) => node.getAttribute("data-id") ?? "").sort();
    return this.canvas.locator(selector).evaluateAll(read);
  }

  /** A node's bounding box on the screen, after all animations have ended. */
  async box(id: string) {
    await expect(this.node(id)).toBeVisible();
    await this.page.evaluate(() =>
      Promise.allSettled(document.getAnimations().map((a) => a.finished)),
    );
    return this.node(id)
      .locator(".face")
      .evaluate((face) => face.getBoundingClientRect().toJSON() as DOMRect);
  }

  /** A point on a node, or on the title of an open scope. */
  async point(id: string): Promise<[number, number]> {
    const { x, y, width, height } = await this.box(id);
    return [x + width / 3, y + Math.min(height / 2, 10)];
  }

  async click(id: string): Promise<void> {
    await this.page.mouse.click(...(await this.point(id)));
    await expect(this.node(id)).toHaveClass(/selected/);
  }

  async doubleClick(id: string): Promise<void> {
    await doubleClick(this.page, ...(await this.point(id)));
  }

  press(button: string): Promise<void> {
    return this.page.getByRole("button", { name: button, exact: true }).click();
  }
}
