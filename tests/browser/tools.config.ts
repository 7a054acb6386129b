/** What drives the page with the tests' harness, but is no test: `bench/page` and the screenshots. */
import { defineConfig } from "@playwright/test";
import tests from "./playwright.config";

export default defineConfig(tests, {
  workers: 1,
  timeout: 600_000,
  projects: [
    { name: "bench", testDir: "../../bench/page-timings", testMatch: "timings.mts" },
    { name: "screenshots", testMatch: "screenshots.ts" },
    { name: "graph-bench", testDir: "../../bench/graph-timings", testMatch: "timings.mts" },
  ],
});
