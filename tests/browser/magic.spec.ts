/** The script by which the output of `%scopeboard` finds its server. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, Log, type Page, root, test } from "./harness";
import { JUPYTER_TOKEN, withJupyter } from "./harness/jupyter";

const FLAGS = ["--token", "--allow_host=*"];
const SCRIPT = readFileSync(join(root, "python/scopeboard/_magic/frame.js"), "utf8");

async function showOutput(page: Page, url: string, hubPrefix = ""): Promise<void> {
  const html = `<div data-url="${url}" data-height="600" data-hub-prefix="${hubPrefix}"></div>`;
  await page.evaluate(`{
    ${SCRIPT}
    document.body.innerHTML = ${JSON.stringify(html)};
    show(document.body.firstChild);
  }`);
}

test("it uses Jupyter's proxy, else the port itself, else says what to do", async ({
  page,
  serve,
  logdir,
  allowErrors,
}) => {
  test.slow();
  allowErrors(/status of 404|ERR_CONNECTION_REFUSED|ERR_INCOMPLETE_CHUNKED|favicon/);
  const log = new Log(join(logdir, "logs/run")).curve("score", [0]).flush();
  const board = await serve(join(logdir, "logs"), ...FLAGS);
  const { port, search } = new URL(board.url);
  const score = page.frameLocator("iframe").getByTitle("Last value");
  await withJupyter(logdir, "/user/me/", async (jupyter) => {
    const proxied = `/user/me/proxy/${port}/${search}`;
    // Each case has the page's host, its base URL, the hub's prefix, and the frame's address.
    const cases = [
      ["hub.localhost", "/user/me/", "", proxied],
      ["hub.localhost", "", "/user/me/", proxied],
      ["127.0.0.1", "/no/proxy/", "", `http://127.0.0.1:${port}/${search}`],
    ] as const;
    for (const [index, [host, baseUrl, hubPrefix, address]] of cases.entries()) {
      await page.goto(`http://${host}:${jupyter}/user/me/?token=${JUPYTER_TOKEN}`);
      await page.evaluate((base) => document.body.setAttribute("data-base-url", base), baseUrl);
      await showOutput(page, board.url, hubPrefix);
      await expect(page.locator("iframe")).toHaveAttribute("src", address);
      await expect(score).toHaveText(`${index}`);
      log.curve("score", [index + 1], index + 1).flush();
      await expect(score).toHaveText(`${index + 1}`);
    }
    await page.reload();
    await page.evaluate(() => document.body.removeAttribute("data-base-url"));
    await board.stop();
    await showOutput(page, board.url);
    await expect(page.getByText("run this cell again")).toBeVisible();
    await page.close();
  });
});
