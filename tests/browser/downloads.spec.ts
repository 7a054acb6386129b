import { gzipSync } from "node:zlib";
import { download, expect, fixture, type Page, run, test } from "./harness";
import { Chart } from "./harness/chart";

async function saveChart(page: Page, chart: Chart, format: string): Promise<Buffer> {
  await chart.press("Download");
  const { name, bytes } = await download(page.getByRole("button", { name: format }));
  expect(name).toBe(`rollout_ep_rew_mean.${format.toLowerCase()}`);
  return bytes;
}

test("a chart downloads as every point, and as the figure that board plot draws @firefox", async ({
  page,
  open,
}) => {
  const tag = "rollout/ep_rew_mean";
  const logs = [`--logdir=${fixture("sb3")}`, `--tag=${tag}`];
  await open(fixture("sb3"), "tags=ep_rew&group=seed&band=sem&logy=1");
  const chart = await new Chart(page, tag).drawn();

  const rows = (text: string) => text.split("\n").sort();
  expect(rows(String(await saveChart(page, chart, "CSV")))).toEqual(
    rows(await run("board", "export", ...logs)),
  );

  const plotted = await run(
    "board",
    "plot",
    ...logs,
    "--group=seed",
    "--band=sem",
    "--log-y",
    "--smoothing=0.6",
  );
  expect(String(await saveChart(page, chart, "SVG"))).toBe(plotted);

  const png = await saveChart(page, chart, "PNG");
  const coloured = await page.evaluate(async (base64) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const image = await createImageBitmap(new Blob([bytes]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context?.drawImage(image, 0, 0);
    const data =
      context?.getImageData(0, 0, image.width, image.height).data ?? new Uint8ClampedArray();
    return data.filter((red, at) => at % 4 === 0 && Math.abs(red - (data[at + 2] ?? 0)) > 100)
      .length;
  }, png.toString("base64"));
  expect(png.readUInt32BE(16)).toBe(2000);
  expect(coloured).toBeGreaterThan(10_000);
});

test("the page is small, and asks for nothing outside its own folder", async ({ page, serve }) => {
  const { url } = await serve(fixture("tf1-linear"), "--path_prefix=/user/proxy");
  expect(url).toMatch(/\/user\/proxy\/$/);
  let bytes = 0;
  await page.route("**/*", async (route) => {
    const asked = route.request().url();
    expect(asked.startsWith(url), asked).toBe(true);
    if (asked.endsWith("api/events")) return;
    const response = await route.fetch();
    if (!asked.includes("/api/")) bytes += gzipSync(await response.body(), { level: 4 }).length;
    await route.fulfill({ response });
  });
  await page.goto(url);
  await new Chart(page, "loss").drawn();
  await page.unrouteAll({ behavior: "ignoreErrors" });
  expect(bytes).toBeGreaterThan(10_000);
  expect(bytes).toBeLessThan(150_000);
});
