/** The page stays live through proxies, upgrades and hung files. */
import { expect, type Page, test } from "../harness";
import { Chart } from "../harness/chart";
import { cardOf, greys } from "../media/card";
import { histogram } from "../media/values";
import { type FakeAnswer, fakeRoute, writeRuns } from "./log";

const lastLoss = (page: Page) => cardOf(page, "loss").getByTitle("Last value");
const SIGN_IN = { contentType: "text/html", body: "<h1>Sign in</h1>" };
const TIMED_OUT = { status: 422, contentType: "text/plain", body: "the read timed out\n" };

test("live updates resume after any wrong overview @firefox", async ({
  page,
  open,
  logdir,
  allowErrors,
}) => {
  allowErrors(/status of (403|502)/);
  const log = writeRuns(logdir);
  const { url } = await open(logdir, "runs=only:b");
  await expect(lastLoss(page)).toHaveText("3");
  const real = await (await fetch(`${url}api/overview`)).json();
  const answers: [FakeAnswer, string][] = [
    [SIGN_IN, "not in the expected format"],
    [{ contentType: "application/json", body: "null" }, "not in the expected format"],
    [{ json: { ...real, tagSets: [[1]] } }, "not in the expected format"],
    [{ json: { ...real, runs: [{ id: "b" }] } }, "not in the expected format"],
    [{ ...SIGN_IN, status: 403 }, "the request failed with status 403"],
    [{ ...SIGN_IN, status: 502 }, "not answering"],
  ];
  for (const [index, [answer, message]] of answers.entries()) {
    const restore = await fakeRoute(page, "overview", answer);
    log.curve("loss", [10 + index], 2 + index).flush();
    await expect(page.getByRole("alert")).toContainText(message);
    await new Chart(page, "loss").drawn();
    restore();
    await expect(lastLoss(page)).toHaveText(`${10 + index}`);
    await expect(page.getByRole("alert")).toBeHidden();
  }
});

test("an upgraded server shows a notice to reload", async ({ page, open, logdir }) => {
  const log = writeRuns(logdir);
  await open(logdir, "runs=only:b");
  await expect(lastLoss(page)).toHaveText("3");
  const notice = page.getByText("another version of Scopeboard");
  await expect(notice).toBeHidden();

  await page.route("**/api/overview*", async (route) => {
    const response = await route.fetch();
    const headers = { ...response.headers(), "x-scopeboard-page": "1" };
    await route.fulfill({ headers, json: { ...(await response.json()), newField: 1 } });
  });
  log.curve("loss", [1], 2).flush();
  await expect(notice).toBeVisible();
  await expect(lastLoss(page)).toHaveText("1");

  await page.route("**/api/events", () => {});
  await Promise.all([page.waitForEvent("load"), notice.getByRole("button").click()]);
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await expect(lastLoss(page)).toHaveText("1");
  await expect(notice).toBeHidden();
});

test("hung reads do not block charts, and are retried", async ({
  page,
  open,
  logdir,
  allowErrors,
}) => {
  allowErrors(/status of 422/);
  const log = writeRuns(logdir);
  for (let tag = 0; tag < 6; tag++) log.value(`bias${tag}`, 0, histogram([0, 1, 2]));
  log.flush();
  let passDeadline = () => {};
  const deadline = new Promise<void>((resolve) => (passDeadline = resolve));
  let [hung, waiting] = [true, 0];
  await page.route(/api.media.(histograms|value.kind=text)/, async (route) => {
    waiting++;
    await deadline;
    await (hung ? route.fulfill(TIMED_OUT) : route.fallback());
  });
  await open(logdir, "runs=only:b&size=small");
  await expect.poll(() => waiting).toBeGreaterThan(0);
  log.curve("loss", [1], 2).flush();
  await expect(lastLoss(page)).toHaveText("1");
  expect(waiting, "connections that hung reads hold").toBeLessThanOrEqual(3);

  passDeadline();
  for (const tag of ["bias0", "config"])
    await expect(cardOf(page, tag)).toContainText("the read timed out");
  await expect.poll(() => greys(cardOf(page, "digit"))).toEqual([7]);
  hung = false;
  await expect(cardOf(page, "config")).toContainText("rate");
  await expect(page.getByText("the read timed out")).toHaveCount(0);
});

test("histograms that partly failed are retried", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  const json = { total: 1, range: null, ridges: [], error: "step 0: the read timed out" };
  const restore = await fakeRoute(page, "media/histograms", { json });
  await open(logdir, "runs=only:b&tags=weights");
  await expect(cardOf(page, "weights")).toContainText("b, step 0: the read timed out");
  await expect(cardOf(page, "weights")).not.toContainText("No values");
  restore();
  await expect(page.locator(".ridge")).toHaveCount(1);
  await expect(page.locator(".fault")).toHaveCount(0);
});

test("a proxy's timeout on one route is shown", async ({ page, open, logdir, allowErrors }) => {
  allowErrors(/status of 504/);
  writeRuns(logdir);
  const restore = await fakeRoute(page, "chart", { ...SIGN_IN, status: 504 });
  await open(logdir, "tags=loss");
  await expect(cardOf(page, "loss")).toContainText("the server did not answer (status 504)");
  restore();
  await new Chart(page, "loss").drawn();
});

test("a card that throws does not affect other cards", async ({
  page,
  open,
  logdir,
  allowErrors,
}) => {
  allowErrors(/BigInt/);
  const log = writeRuns(logdir);
  const b = { steps: ["first"], times: [0], keys: [""], samples: [1], superseded: [] };
  const restore = await fakeRoute(page, "media/steps", { json: { b } });
  await open(logdir, "runs=only:b&tags=loss|digit");
  await expect(cardOf(page, "digit")).toContainText("Cannot be shown");
  log.curve("loss", [1], 2).flush();
  await expect(lastLoss(page)).toHaveText("1");
  restore();
  await expect.poll(() => greys(cardOf(page, "digit"))).toEqual([7]);
});

test("a request is cancelled when its card goes away", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  await page.route("**/api/chart", () => {});
  const requested = page.waitForRequest("**/api/chart");
  await open(logdir, "tags=loss");
  const request = await requested;
  await page.getByLabel("Filter tags").fill("digit");
  await expect.poll(() => request.failure()?.errorText).toMatch(/abort/i);
});
