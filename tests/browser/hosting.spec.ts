/** The page in a notebook's frame, under a path prefix, and behind a proxy. */
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, fixture, Log, type Page, test } from "./harness";
import { JUPYTER_TOKEN, withJupyter } from "./harness/jupyter";
import { behindNginx } from "./harness/nginx";
import { greys } from "./media/card";
import { images, png } from "./media/values";

function startRun(folder: string): Log {
  cpSync(fixture("tf1-linear"), join(folder, "model"), { recursive: true });
  return new Log(join(folder, "live"))
    .curve("score", [3])
    .value("digit", 0, images(png(3)))
    .flush();
}

/** Curves and images show and follow the log, and the graph is drawn. */
async function expectWorking(view: Pick<Page, "locator" | "getByRole">, log: Log): Promise<void> {
  const score = view.getByRole("article", { name: "score" }).getByTitle("Last value");
  await expect(score).toHaveText("3");
  for (const step of [1, 2]) {
    log
      .curve("score", [3 - step], step)
      .value("digit", step, images(png(3 - step)))
      .flush();
    await expect(score).toHaveText(`${3 - step}`);
    await expect.poll(() => greys(view.locator("main"))).toEqual([3 - step]);
  }
  await view.getByRole("button", { name: "Graph", exact: true }).click();
  await expect(view.locator('.node[data-id="output"]')).toBeVisible();
}

/** Collects the URLs outside `base` that the page requests. */
function requestsOutside(page: Page, base: string): string[] {
  const found: string[] = [];
  page.on("request", (request) => request.url().startsWith(base) || found.push(request.url()));
  return found;
}

for (const flags of [[], ["--token"]]) {
  test(`in a frame of another site ${flags}`, async ({ page, serve, logdir }) => {
    const log = startRun(logdir);
    const { url } = await serve(logdir, ...flags);
    const html = `<link rel="icon" href="data:,"><iframe width="1300" height="800" src="${url}"></iframe>`;
    const notebook = createServer((_, response) =>
      response.setHeader("content-type", "text/html").end(html),
    );
    await once(notebook.listen(0, "127.0.0.1").unref(), "listening");
    await page.goto(`http://127.0.0.1:${(notebook.address() as AddressInfo).port}/`);
    expect(new URL(url).hostname).not.toBe("127.0.0.1");
    await expectWorking(page.frameLocator("iframe"), log);
    notebook.close();
  });
}

test("under --path_prefix, with or without the last slash @firefox", async ({
  page,
  serve,
  logdir,
}) => {
  const log = startRun(logdir);
  const { url } = await serve(logdir, "--path_prefix=/boards/mine/");
  expect(url).toMatch(/\/boards\/mine\/$/);
  const outside = requestsOutside(page, url.slice(0, -1));
  await page.goto(url.slice(0, -1));
  await expectWorking(page, log);
  await expect(page).toHaveURL(`${url}#view=graph&graph-run=model`);
  expect(outside).toEqual([]);
});

test("behind nginx, which strips a prefix and buffers the event stream", async ({
  page,
  serve,
  logdir,
}) => {
  const log = startRun(join(logdir, "logs"));
  const board = await serve(join(logdir, "logs"), "--host=127.0.0.1");
  await behindNginx(logdir, "/user/me/proxy/6006/", board.url, async (url) => {
    const outside = requestsOutside(page, url);
    const session = await page.context().newCDPSession(page);
    const heard: string[] = [];
    session.on("Network.eventSourceMessageReceived", ({ data }) => heard.push(data));
    await session.send("Network.enable");
    await page.goto(url);
    await expectWorking(page, log);
    expect(heard, "events that got through").toEqual([]);
    expect(outside).toEqual([]);
    await page.close();
  });
});

test("behind nginx, with or without the last slash @firefox", async ({
  page,
  serve,
  logdir,
  allowErrors,
}) => {
  const log = startRun(join(logdir, "logs"));
  const board = await serve(join(logdir, "logs"), "--host=127.0.0.1");
  // The browser looks ahead for the page's files before the address is corrected.
  allowErrors(/:\d+\/boards\/(assets|api)\//);
  await behindNginx(logdir, "/boards/mine", board.url, async (url) => {
    const visits: string[] = [];
    page.on("request", (request) => request.isNavigationRequest() && visits.push(request.url()));
    for (const slash of ["", "/"]) {
      await page.goto("about:blank");
      const response = await page.goto(`${url}${slash}?a=/#smooth=0.5`);
      expect(response?.headers()["content-security-policy"]).toMatch(
        /^default-src 'self'; script-src 'self' 'sha256-[^']+';/,
      );
      await expect(page.getByLabel("Smoothing weight")).toHaveValue("0.5");
      await expect(page).toHaveURL(`${url}/?a=/#smooth=0.5`);
    }
    expect(visits.filter((visit) => visit.startsWith(url))).toHaveLength(2);
    await expectWorking(page, log);
    await page.close();
  });
});

test("behind jupyter-server-proxy, under a hub's host name", async ({
  page,
  serve,
  logdir,
  allowErrors,
}) => {
  test.slow();
  const log = startRun(join(logdir, "logs"));
  const refusing = await serve(join(logdir, "logs"));
  // Chromium resolves every name under `localhost` to loopback.
  const allowing = await serve(join(logdir, "logs"), "--allow_host=hub.localhost");
  allowErrors(/status of 403|\/proxy\/(assets|api)\/|favicon/);
  await withJupyter(logdir, "/user/me/", async (port) => {
    const proxied = ({ url }: { url: string }) =>
      `http://hub.localhost:${port}/user/me/proxy/${new URL(url).port}`;
    await page.goto(`${proxied(refusing)}/?token=${JUPYTER_TOKEN}`);
    await expect(page.getByText("start board with --allow_host hub.localhost")).toBeVisible();
    await page.goto(proxied(allowing));
    await expectWorking(page, log);
    await expect(page).toHaveURL(`${proxied(allowing)}/#view=graph&graph-run=model`);
    await page.close();
  });
});

test("TensorBoard's links open the same view", async ({ page, serve }) => {
  const { url } = await serve(fixture("tf1-mnist-cnn"));
  await page.goto(
    `${url}?tagFilter=^loss&smoothing=0.9&darkMode=true&pinnedCards=%5B%5D#timeseries`,
  );
  await expect(page.getByRole("article")).toHaveAttribute("aria-label", "loss");
  await expect(page.getByLabel("Smoothing weight")).toHaveValue("0.9");
  await page.getByLabel("Filter tags").fill("");
  await expect(page).toHaveURL(`${url}?darkMode=true&pinnedCards=%5B%5D#smooth=0.9`);
  await page.goto(`${url}?tensorboardColab=true#graphs&run=train`);
  await expect(page.locator('.node[data-id="conv1"]')).toBeVisible();
});
