import type { Locator } from "../harness";

/** How many opaque pixels of a canvas are mostly one channel, and their centre as shares of its size. */
export function patch(canvas: Locator, channel: "red" | "green" | "blue") {
  return canvas.evaluate((element: HTMLCanvasElement, wanted) => {
    const { width, height } = element;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy?.drawImage(element, 0, 0);
    const data = copy?.getImageData(0, 0, width, height).data ?? [];
    let [count, x, y] = [0, 0, 0];
    for (let at = 0; at < width * height; at++) {
      const rgb = [0, 1, 2].map((offset) => data[4 * at + offset] ?? 0);
      const [own = 0] = rgb.splice(wanted, 1);
      if ((data[4 * at + 3] ?? 0) < 200 || own < 1.5 * Math.max(...rgb) + 10) continue;
      [count, x, y] = [count + 1, x + (at % width), y + Math.floor(at / width)];
    }
    return { share: count / (width * height), x: x / count / width, y: y / count / height };
  }, ["red", "green", "blue"].indexOf(channel));
}
