import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, fixture, Log, test } from "../harness";
import { cardOf, greys } from "./card";
import { blinkingGif, images, numbers, png, strings, text } from "./values";

test("images: runs side by side at every step, live, and in the address @firefox", async ({
  page,
  open,
  logdir,
}) => {
  const [often, seldom] = [new Log(join(logdir, "often")), new Log(join(logdir, "seldom"))];
  for (let step = 0; step < 200; step++)
    often.value("digit", step, images(png(step), png(step + 1)));
  for (const step of [10, 100]) seldom.value("digit", step, images(png(step)));
  seldom.flush();
  often.flush();
  await open(logdir);
  const card = cardOf(page, "digit");
  const shows = (...expected: number[]) => expect.poll(() => greys(card)).toEqual(expected);
  await shows(199, 200, 100);
  await expect(card.getByLabel("seldom")).toContainText("step 100");
  often.value("digit", 200, images(png(7))).flush();
  await shows(7, 100);

  const slider = card.getByRole("slider");
  await slider.press("Home");
  await shows(0, 1);
  await expect(card.getByLabel("seldom")).toContainText("Nothing this early");
  await slider.fill("99");
  await shows(99, 100, 10);
  await slider.press("ArrowRight");
  await shows(100, 101, 100);
  often.value("digit", 201, images(png(8))).flush();
  await expect(slider).toHaveAttribute("max", "201");

  await card.getByRole("button", { name: "Pin" }).click();
  await page.getByRole("checkbox", { name: "often" }).uncheck();
  await page.getByLabel("Filter tags").fill("nothing");
  await expect(page).toHaveURL(/tags=nothing/);
  await page.reload();
  await shows(100);
  await expect(page.getByRole("article")).toHaveCount(1);
});

test("every value of a repeated or superseded step can be reached", async ({
  page,
  open,
  logdir,
}) => {
  const first = new Log(logdir, 1.7e9);
  for (const step of [0, 1, 2, 3]) first.value("note", step, text(`old ${step}`));
  first.flush();
  new Log(logdir, 1.8e9).value("note", 1, text("new 1")).value("note", 2, text("new 2")).flush();
  await open(logdir);
  const card = cardOf(page, "note");
  await expect(card.locator(".prose")).toHaveText("new 2");
  for (const [index, expected] of [
    "old 0",
    "old 1",
    "new 1",
    "old 2",
    "new 2",
    "old 3",
  ].entries()) {
    await card.getByRole("slider").fill(`${index}`);
    await expect(card.locator(".prose")).toHaveText(expected);
    await expect(card.getByText("superseded")).toHaveCount(/old [123]/.test(expected) ? 1 : 0);
  }
});

test("an image zooms with crisp pixels, a GIF moves, and many runs are paged", async ({
  page,
  open,
  logdir,
}) => {
  for (let run = 0; run < 14; run++)
    new Log(join(logdir, `run${run}`)).value("digit", 0, images(png(run))).flush();
  new Log(join(logdir, "video")).value("blink", 0, images(blinkingGif())).flush();
  await open(logdir);
  const gif = cardOf(page, "blink").locator("img");
  await expect.poll(() => greys(cardOf(page, "blink"))).toEqual([0]);
  const frames = new Set<string>();
  await expect
    .poll(async () => frames.add((await gif.screenshot()).toString("hex")).size, {
      intervals: [70],
    })
    .toBeGreaterThan(1);

  await cardOf(page, "digit").locator("img").first().click();
  const card = page.locator(".card.full");
  await card.getByRole("button", { name: "Next runs" }).click();
  await expect.poll(() => greys(card)).toEqual([12, 13]);
  await card.getByLabel("Zoom").selectOption("32×");
  const image = card.locator("img").first();
  await expect(image).toHaveCSS("width", "64px");
  await expect(image).toHaveCSS("image-rendering", "pixelated");
});

test("a malformed value shows an error on its own card only", async ({
  page,
  open,
  logdir,
  allowErrors,
}) => {
  allowErrors(/status of 4(04|22)/);
  const logs = join(logdir, "logs");
  const { path } = new Log(logs)
    .value("cut", 0, images(png(1).subarray(0, 20)))
    .value("flat", 0, numbers("images", [[1, 2]], 2))
    .value("good", 0, images(png(9)))
    .value("mute", 0, strings("audio", [1, 2], ["RIFF....WAVEfmt ", ""]))
    .value("narrow", 0, numbers("pr_curves", [[1, 2]], 2))
    .value("wide", 0, numbers("histograms", [[1, 2, 3, 4]], 4))
    .flush();
  await open(logs, "size=small");
  await expect(cardOf(page, "cut")).toContainText("the image is broken");
  await expect(cardOf(page, "mute")).toContainText("the clip is broken");
  for (const tag of ["flat", "narrow", "wide"])
    await expect(cardOf(page, tag)).toContainText(
      /Cannot be shown: .*expected .* but the log holds/,
    );
  await expect.poll(() => greys(cardOf(page, "good"))).toEqual([9]);

  const replacement = new Log(join(logdir, "elsewhere"), 1.8e9)
    .value("good", 0, images(png(5)))
    .flush();
  renameSync(replacement.path, path);
  await expect.poll(() => greys(cardOf(page, "good"))).toEqual([5]);
  await expect(page.getByRole("article")).toHaveCount(1);
});

for (const log of ["tf2-summary/media", "torch-writer/run"]) {
  test(`${log}: images show, text is Markdown, and audio plays`, async ({ page, open }) => {
    await page.setViewportSize({ width: 1440, height: 1600 });
    await open(fixture(log), "size=small");
    await expect
      .poll(async () => Math.min(...(await greys(page.locator("main"))), 255))
      .not.toBe(255);
    await expect.poll(() => greys(page.locator("main"))).not.toContain(-1);
    await expect(page.locator(".prose :is(strong, h1)").first()).toBeVisible();
    const clip = page.locator("audio[src]").first();
    await clip.press("Space");
    await expect
      .poll(() => clip.evaluate((audio: HTMLAudioElement) => audio.currentTime))
      .toBeGreaterThan(0);
  });
}

test("a tensor of text is a table, and Hugging Face's configuration is readable", async ({
  page,
  open,
}) => {
  await open(fixture("tf2-summary/media"), "tags=table");
  await expect(cardOf(page, "table").locator("tr").nth(1).locator("td")).toHaveCount(2);
  await open(fixture("hf-trainer"), "tags=args");
  await expect
    .poll(() => cardOf(page, "args").locator("pre").innerText())
    .toMatch(/^ {2}"learning_rate": 0.005,$/m);
});

test("a clip is not called broken if the browser has no audio output", async ({ page, open }) => {
  await open(fixture("torch-writer/run"), "tags=tone");
  await page.locator("audio[src]").evaluate((audio) => {
    Object.defineProperty(audio, "error", { value: { code: 3, message: "OnMediaSinkAudioError" } });
    audio.dispatchEvent(new Event("error"));
  });
  await expect(cardOf(page, "tone")).toContainText("the browser has no audio output");
});

test("text can be seen exactly as it was logged @firefox", async ({ page, open, logdir }) => {
  const code = "\ndef __init__(self):\r\n\treturn 2*3*4  # <b>&amp;</b><img src=x>\n";
  const cells = ["_a_", '{"b":1}', "c\nd", "<i>"];
  new Log(logdir)
    .value("code", 0, text(code))
    .value("grid", 0, strings("text", [2, 2], cells))
    .flush();
  await open(logdir);
  await cardOf(page, "code").getByRole("button", { name: "Text as logged" }).click();
  await expect(page).toHaveURL(/plain=1/);
  await page.reload();
  await expect.poll(() => page.locator(".plain pre").allTextContents()).toEqual([code, ...cells]);
  await expect(cardOf(page, "grid").getByRole("row")).toHaveCount(2);
  await expect(page.locator(".plain pre *")).toHaveCount(0);
});
