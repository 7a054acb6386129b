import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, Log, test } from "../harness";
import { cardOf } from "./card";
import { histogram, images, numbers, png, strings, text } from "./values";

const RUN = "console.error('ran')";
const MARKUP = `<img src=x onerror="${RUN}">`;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" onload="${RUN}"><script>${RUN}</script></svg>`;

// The content security policy is a second defence. These tests disable it to test the first.
test.use({ bypassCSP: true });

test("logged text runs nothing, and fetches nothing @firefox", async ({ page, open, logdir }) => {
  const asked: unknown[] = [];
  const other = createServer((request, response) => response.end(`${asked.push(request.url)}`));
  await once(other.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(other.address() as AddressInfo).port}/`;
  const pieces = [
    MARKUP,
    SVG,
    `<script>${RUN}</script>`,
    `[one](javascript:${RUN}) <a href=" JaVa&#115;cript:${RUN}">two</a> [three](data:text/html,x)`,
    `![picture](${url}markdown) <img src="${url}img" srcset="${url}srcset">`,
    `<iframe src="${url}frame"></iframe><object data="${url}object"></object>`,
    `<video poster="${url}poster" src="${url}video"></video>`,
    `<link rel="stylesheet" href="${url}link"><meta http-equiv="refresh" content="0;${url}">`,
    `<style>@import "${url}import";</style><p style="background:url(${url}style)" class="app">x</p>`,
    `<table background="${url}table"><tr><td onclick="${RUN}">cell</td></tr></table>`,
    `<details open ontoggle="${RUN}"></details><form action="${url}"><input autofocus onfocus="${RUN}">`,
    "the end",
  ];
  new Log(logdir)
    .value("markdown", 0, text(pieces.join("\n\n")))
    .value("table", 0, strings("text", [pieces.length, 1], pieces))
    .value("json", 0, text(JSON.stringify({ pieces })))
    .flush();
  await open(logdir);
  const prose = page.locator(".prose");
  await expect(prose).toContainText(["the end", "the end", "the end"]);
  await expect(
    prose.locator("script, style, svg, img, iframe, object, video, link, meta, form"),
  ).toHaveCount(0);
  const attributes = await prose
    .locator("*")
    .evaluateAll((elements) =>
      elements.flatMap((element) =>
        [...element.attributes].map(({ name, value }) => `${name}=${value}`),
      ),
    );
  const harmless = /^(href=http:|target=_blank$|rel=noopener noreferrer$)/;
  expect(attributes.filter((attribute) => !harmless.test(attribute))).toEqual([]);
  await cardOf(page, "markdown").getByText("one", { exact: true }).click();
  await expect(prose).toHaveCount(3);
  expect(asked).toEqual([]);
  other.close();
});

test("markup in names is shown as text on every kind of card", async ({ page, open, logdir }) => {
  new Log(join(logdir, "plain")).flush();
  new Log(join(logdir, MARKUP))
    .value(MARKUP, 0, images(png(1)))
    .value(`${MARKUP}1`, 0, text("x"))
    .value(`${MARKUP}2`, 0, histogram([0, 1, 1]))
    .value(`${MARKUP}3`, 0, numbers(MARKUP, [[1]], 1))
    .flush();
  await open(logdir);
  await expect(page.locator("figcaption")).toHaveText([MARKUP, MARKUP, MARKUP]);
  await expect(page.locator(".undrawn li")).toHaveText(`${MARKUP} in 1 run${MARKUP}3`);
  await expect(page.locator("img")).toHaveJSProperty("naturalWidth", 2);
});

test("SVG and HTML that pose as images run nothing, even at their own URL", async ({
  page,
  open,
  logdir,
}) => {
  new Log(logdir).value("vector", 0, images(SVG, `<html>${MARKUP}`)).flush();
  const requested = page.waitForRequest(/media.value.*sample=0/);
  await open(logdir);
  await expect(cardOf(page, "vector").locator(".fault")).toContainText(["not PNG", "not PNG"]);
  const download = page.waitForEvent("download");
  await page.evaluate((address) => location.assign(address), (await requested).url());
  await download;
});
