import { compareWords } from "../../../web/client/logged-tables/words";
import { drag, expect, plugins, test } from "../harness";
import { cardOf } from "../media/card";
import { patch } from "./pixels";

test("tables are text, and are sorted, filtered and put side by side", async ({ page, open }) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(new URL(request.url()).hostname));
  await open(plugins("trackers"), "tags=^samples");
  const card = cardOf(page, "samples");
  await expect(card.getByRole("cell", { name: /^<img src=.* \*\*bold\*\*/ })).toBeVisible();
  await expect(card.locator("td img, td a, td b")).toHaveCount(0);
  await card.getByLabel("Beside").selectOption("tuned");
  await expect(card.locator("ins")).toHaveText(["Lyon", "0.25"]);
  await expect(card.locator("del")).toHaveText(["Paris", "1"]);
  await card.getByLabel("Beside").selectOption("another step");
  await expect(card.locator("del")).toHaveText(["48", "0"]);
  await expect(card.locator(".sides th").first()).toHaveText("step 10");
  await card.getByRole("button", { name: "reward" }).click();
  await card.getByRole("button", { name: "reward" }).click();
  await card.getByRole("searchbox").fill("what");
  await expect(page).toHaveURL(/filter%3Dwhat/);
  await page.reload();
  await expect(card.locator("td:first-child")).toHaveText([/6 times 7/, /France/]);
  await expect(card.locator("footer")).toContainText("2 of 3 rows");
  expect(new Set(requests).size).toBe(1);
});

test("the pieces of two texts make them up, and what is not marked is common", () => {
  let seed = 1;
  const random = (below: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const words = ["a", "cat", "é", "猫", "\n", ",", "😀"];
  const text = () =>
    Array.from({ length: random(12) }, () => words[random(words.length)]).join(" ");
  for (let round = 0; round < 300; round++) {
    const texts = [text(), text()] as const;
    const pieces = compareWords(...texts);
    expect(pieces.map((side) => side.map((piece) => piece.text).join(""))).toEqual(texts);
    const [a, b] = pieces.map((side) =>
      side.flatMap((piece) => (piece.differs ? [] : (piece.text.match(/\S+/g) ?? []))),
    );
    expect(a).toEqual(b);
  }
});

test("meshes keep their colours, share a camera, and step through training @firefox", async ({
  page,
  open,
}) => {
  await open(plugins("pytorch"), "tags=solid&full=~!mesh:solid_VERTEX");
  const card = page.locator(".card.full");
  const red = () => patch(card.getByRole("figure", { name: "narrow" }).locator("canvas"), "red");
  const other = card.getByRole("figure", { name: "wide" }).locator("canvas");
  await expect.poll(async () => (await red()).share).toBeGreaterThan(0.15);
  const before = await red();
  await other.press("-");
  await expect.poll(async () => (await red()).share / before.share).toBeCloseTo(0.64, 1);
  await drag(other, [0.5, 0.5], [0.6, 0.6]);
  await expect(page).toHaveURL(/yaw/);
  await expect
    .poll(async () => (await red()).share / (await patch(other, "blue")).share)
    .toBeCloseTo(1, 1);
  await card.getByLabel("Step").fill("0");
  await expect(card.locator("output")).toHaveText("step 0");
  await card.getByRole("button", { name: "Reset the camera" }).click();
  await expect.poll(async () => (await red()).share).toBeCloseTo(before.share, 1);
});

test("W&B's videos play, and its points have their colours", async ({ page, open }) => {
  await open(plugins("trackers"), "runs=only:base&tags=rollout|clips|points");
  await expect(cardOf(page, "clips").locator("img")).toHaveJSProperty("naturalWidth", 32);
  for (const tag of ["rollout", "clips"]) {
    const video = cardOf(page, tag).locator("video");
    await video.evaluate((element: HTMLVideoElement) =>
      Object.assign(element, { muted: true }).play(),
    );
    await expect
      .poll(() => video.evaluate((element: HTMLVideoElement) => element.currentTime))
      .toBeGreaterThan(0);
  }
  // The green point lies on the y axis, which is up.
  await expect
    .poll(async () => (await patch(cardOf(page, "points").locator("canvas"), "green")).y)
    .toBeLessThan(0.3);
});
