/** Reads what a media card shows. */
import type { Locator, Page } from "../harness";

export function cardOf(page: Page, title: string): Locator {
  return page.getByRole("article", { name: title, exact: true }).first();
}

/** The grey of each image's first pixel, or -1 for one that has not loaded. */
export function greys(card: Locator): Promise<number[]> {
  return card.locator("img").evaluateAll((images: HTMLImageElement[]) =>
    images.map((image) => {
      if (!image.complete || image.naturalWidth === 0) return -1;
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context?.drawImage(image, 0, 0);
      return context?.getImageData(0, 0, 1, 1).data[0] ?? -1;
    }),
  );
}
