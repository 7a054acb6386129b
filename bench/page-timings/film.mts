/** Times a page from a screen recording, which measures every viewer in the same way. */
import type { Page } from "../../tests/browser/harness";

interface Frame {
  /** In milliseconds since 1970. */
  time: number;
  jpeg: string;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Runs in a blank page. Axes and backgrounds are grey, so coloured pixels are a curve. */
async function showsCurve({ jpeg, box }: { jpeg: string; box: Box }): Promise<boolean> {
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context?.drawImage(image, 0, 0);
  const data = context?.getImageData(box.x, box.y, box.width, box.height).data ?? [];
  let coloured = 0;
  for (let at = 0; at < data.length; at += 4) {
    const rgb = [data[at] ?? 0, data[at + 1] ?? 0, data[at + 2] ?? 0];
    if (Math.max(...rgb) - Math.min(...rgb) > 18) coloured++;
  }
  return coloured > 100;
}

/** Milliseconds from the start of `open` to the first frame with a curve in the first of `plots`. */
export async function timeToFirstCurve(
  page: Page,
  plots: string,
  open: () => Promise<unknown>,
): Promise<number> {
  const judge = await page.context().newPage();
  const session = await page.context().newCDPSession(page);
  const frames: Frame[] = [];
  session.on("Page.screencastFrame", ({ data, metadata, sessionId }) => {
    frames.push({ time: 1000 * (metadata.timestamp ?? 0), jpeg: data });
    // This fails only after the page has closed.
    session.send("Page.screencastFrameAck", { sessionId }).catch(() => {});
  });
  await session.send("Page.startScreencast", { format: "jpeg", quality: 90 });
  const start = Date.now();
  await open();
  await new Promise((resolve) => setTimeout(resolve, 1500));
  const hasCurve = async (frame: Frame | undefined) => {
    const box = await page.locator(plots).first().boundingBox();
    return frame && box && judge.evaluate(showsCurve, { jpeg: frame.jpeg, box });
  };
  let first = frames.length - 1;
  while (!(await hasCurve(frames[first]))) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    first = frames.length - 1;
  }
  await session.send("Page.stopScreencast");
  while (await hasCurve(frames[first - 1])) first--;
  return (frames[first]?.time ?? Number.NaN) - start;
}
