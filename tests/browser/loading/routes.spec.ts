/** An answer of the wrong shape, on each route: the page shows an error, and then recovers. */
import type { Routes } from "../../../web/client/api/generated";
import { download, expect, type Page, plugins, test } from "../harness";
import { Chart } from "../harness/chart";
import { cardOf } from "../media/card";
import { addTorchRun, fakeRoute, writeRuns } from "./log";

interface Case {
  fragment: string;
  /** Makes the page request the route, if opening the page does not. */
  act?(page: Page): Promise<unknown>;
  /** Selects what is shown only once the route has answered. */
  loaded: string;
  torch?: true;
  /** Logs to serve in place of the usual ones. */
  logs?: string;
}

const click = (name: string) => (page: Page) => page.getByRole("button", { name }).click();
const ONE_RUN = "runs=only:a&tags=";

type Download = "figure" | "figure/file" | "points" | "report";

/** The type makes a new route fail the type check until it has a case. Saves are in `workspace.spec.ts`. */
const CASES: Record<
  Exclude<
    keyof Routes,
    Download | "events" | "embeddings/cancel" | "results/file" | `workspace${string}`
  >,
  Case[]
> = {
  overview: [{ fragment: "", loaded: ".run-row" }],
  chart: [
    { fragment: "tags=loss", loaded: ".u-over" },
    { fragment: "view=graph&graph-run=a&open=one", loaded: ".sparkline" },
  ],
  "derived/functions": [{ fragment: "", act: click("Derived series"), loaded: "text=sqrt(" }],
  "derived/check": [{ fragment: "", act: click("Derived series"), loaded: "role=combobox" }],
  diff: [{ fragment: "view=compare", loaded: ".differences" }],
  "figure/preview": [{ fragment: "view=figure&figure=loss", loaded: ".figure-sheet img" }],
  findings: [{ fragment: "view=findings", loaded: "text=What was judged" }],
  table: [
    { fragment: "view=runs", loaded: "role=rowheader" },
    { fragment: "view=compare", loaded: ".differences" },
  ],
  results: [{ fragment: "view=runs&table=results", loaded: "role=rowheader" }],
  "results/importance": [{ fragment: "view=runs&table=results", loaded: ".importance .summary" }],
  groups: [{ fragment: "group=folder", act: click("Group runs"), loaded: ".run-row.group" }],
  filter: [{ fragment: "rule=a", loaded: ".u-over" }],
  hparams: [{ fragment: "", act: click("Group runs"), loaded: "text=config.rate" }],
  "graph/choices": [{ fragment: "view=graph", loaded: ".node" }],
  "graph/draw": [{ fragment: "view=graph", loaded: ".node" }],
  "graph/details": [{ fragment: "view=graph&node=x", loaded: ".graph-neighbours" }],
  "graph/weights": [
    {
      fragment: "view=graph&graph-run=a&graph=file:model.safetensors&node=transformer/wte",
      loaded: ".graph-weights dd",
    },
  ],
  "graph/connections": [{ fragment: "view=graph&node=x", loaded: ".edge.joined" }],
  "graph/search": [
    {
      fragment: "view=graph",
      act: (page) => page.getByLabel("Find a node").fill("relu"),
      loaded: "#graph-match-0",
    },
  ],
  "graph/tags": [{ fragment: "view=graph", loaded: ".sparkline" }],
  "graph/family": [
    { fragment: "view=graph&graph-run=layers&family=gradients", loaded: ".family-bar" },
  ],
  "embeddings/labels": [{ fragment: "view=embeddings", logs: "pytorch", loaded: ".embedding" }],
  "embeddings/projection": [{ fragment: "view=embeddings", logs: "pytorch", loaded: ".embedding" }],
  "embeddings/neighbors": [
    { fragment: "view=embeddings&point=1", logs: "pytorch", loaded: ".point-list li" },
  ],
  "profile/traces": [{ fragment: "view=profile", logs: "pytorch", loaded: ".phases" }],
  "profile/summary": [{ fragment: "view=profile", logs: "pytorch", loaded: ".phases" }],
  "profile/timeline": [{ fragment: "view=profile", logs: "pytorch", loaded: "text=Python calls" }],
  "profile/comparison": [{ fragment: "view=compare", logs: "pytorch", loaded: ".slower" }],
  "media/table": [{ fragment: "tags=^samples", logs: "trackers", loaded: ".logged-table td" }],
  "media/histograms": [{ fragment: `${ONE_RUN}weights`, loaded: ".ridge" }],
  "media/layout": [{ fragment: "", torch: true, loaded: "h2 >> text=/^Losses$/" }],
  "media/steps": [
    { fragment: `${ONE_RUN}digit`, loaded: "img" },
    { fragment: `${ONE_RUN}^pr`, loaded: "text=step 0" },
  ],
  "media/value": [
    { fragment: `${ONE_RUN}config`, loaded: ".prose >> text=rate" },
    { fragment: `${ONE_RUN}digit`, loaded: "img[src^=blob]" },
    { fragment: `${ONE_RUN}^pr`, loaded: ".u-over" },
    { fragment: "tags=tone", torch: true, loaded: "audio[src]" },
  ],
};

const WRONG_SHAPE = { json: { version: 2 } };
const errorOf = (route: string) => `the answer from api/${route} is not in the expected format`;

for (const [route, cases] of Object.entries(CASES)) {
  for (const { fragment, act, loaded, torch, logs } of cases) {
    test(`${route}, at #${fragment}`, async ({ page, open, logdir }) => {
      writeRuns(logdir);
      if (torch) addTorchRun(logdir);
      if (torch) await page.setViewportSize({ width: 1440, height: 4000 });
      const restore = await fakeRoute(page, route, WRONG_SHAPE);
      await open(logs ? plugins(logs) : logdir, fragment);
      await act?.(page);
      await expect(page.getByText(errorOf(route)).first()).toBeVisible();
      restore();
      await expect(page.locator(loaded).first()).toBeAttached();
      await expect(page.getByText(errorOf(route))).toHaveCount(0);
    });
  }
}

const DOWNLOADS: Record<Exclude<Download, "figure/file">, string> = {
  points: "CSV",
  figure: "SVG",
  report: "HTML",
};

for (const [route, format] of Object.entries(DOWNLOADS)) {
  test(`${route} is not saved in the wrong format`, async ({ page, open, logdir }) => {
    writeRuns(logdir);
    const restore = await fakeRoute(page, route, WRONG_SHAPE);
    await open(logdir, "tags=loss");
    const chart = await new Chart(page, "loss").drawn();
    await (route === "report" ? click("Save a report")(page) : chart.press("Download"));
    await click(format)(page);
    await expect(page.getByRole("dialog")).toContainText(errorOf(route));
    restore();
    const { name } = await download(page.getByRole("button", { name: format }));
    expect(name).toContain(format.toLowerCase());
  });
}

test("figure/file is not saved in the wrong format", async ({ page, open, logdir }) => {
  writeRuns(logdir);
  const restore = await fakeRoute(page, "figure/file", WRONG_SHAPE);
  await open(logdir, "view=figure&figure=loss");
  await click("Download PDF")(page);
  await expect(page.getByText(errorOf("figure/file"))).toBeVisible();
  restore();
  expect((await download(page.getByRole("button", { name: "PDF" }))).name).toBe("figure.pdf");
});

test("events of the wrong type make the page poll", async ({ page, open, logdir, allowErrors }) => {
  allowErrors(/text\/event-stream/);
  const log = writeRuns(logdir);
  await fakeRoute(page, "events", WRONG_SHAPE);
  const requested = page.waitForResponse("**/api/events");
  await open(logdir, "runs=only:b");
  await requested;
  log.curve("loss", [1], 2).flush();
  await expect(cardOf(page, "loss").getByTitle("Last value")).toHaveText("1");
});
