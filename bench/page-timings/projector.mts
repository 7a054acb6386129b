/** Run by `bench/plugins`. It times embeddings here and in TensorBoard's projector. */
import { join } from "node:path";
import { Board, expect, type Page, test } from "../../tests/browser/harness";

const seconds = (since: number) => `${((performance.now() - since) / 1000).toFixed(1)} s`;

/** Drags in a circle, and times each move with the frame that follows it. */
async function timeDragging(page: Page): Promise<string> {
  await page.mouse.move(800, 450);
  await page.mouse.down();
  const times = [];
  for (let turn = 0; turn < 40; turn++) {
    const start = performance.now();
    await page.mouse.move(800 + 60 * Math.sin(turn / 4), 390 + 60 * Math.cos(turn / 4));
    await page.evaluate(() => new Promise(requestAnimationFrame));
    times.push(performance.now() - start);
  }
  await page.mouse.up();
  times.sort((a, b) => a - b);
  return `${times[20]?.toFixed(0)} ms for a move and its frame, and at most ${times.at(-1)?.toFixed(0)} ms`;
}

for (const name of ["sentences", "large"]) {
  const logdir = join(process.env.WORKLOADS ?? "", "plugins", name);

  test(`board, ${name}`, async ({ page, serve }) => {
    const { url } = await serve(logdir);
    const start = performance.now();
    await page.goto(url);
    await page.getByText("points of 384 dimensions").waitFor();
    await page.evaluate(() => new Promise(requestAnimationFrame));
    console.log(`board: PCA on screen after ${seconds(start)}; ${await timeDragging(page)}`);
  });

  test(`TensorBoard, ${name}`, async ({ page, allowErrors }) => {
    allowErrors(/./);
    const flags = ["--host=127.0.0.1", "--port=0", `--logdir=${logdir}`];
    const peer = await Board.spawn(process.env.TENSORBOARD ?? "tensorboard", flags);
    try {
      const start = performance.now();
      // Its page asks for the runs once, and stays empty if they have not been read by then.
      const runs = async () => (await fetch(`${peer.url}data/plugin/projector/runs`)).json();
      await expect.poll(runs, { timeout: 240_000, intervals: [200] }).not.toEqual([]);
      await page.goto(`${peer.url}#projector`);
      const projector = page.frameLocator("iframe").frameLocator("iframe");
      await projector.getByText(/Total variance described: \d/).waitFor({ timeout: 240_000 });
      await page.evaluate(() => new Promise(requestAnimationFrame));
      console.log(
        `TensorBoard: PCA on screen after ${seconds(start)}; ${await timeDragging(page)}`,
      );
    } finally {
      await peer.stop();
    }
  });
}
