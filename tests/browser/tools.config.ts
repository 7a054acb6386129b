/** Tools that use the tests' harness but are not tests: the benchmarks and the screenshots. */
import { defineConfig } from "@playwright/test";
import { chromium } from "./harness/browsers";
import { baseConfig } from "./harness/config";

export default defineConfig(baseConfig, {
  use: chromium(),
  workers: 1,
  timeout: 600_000,
  projects: [
    { name: "bench", testDir: "../../bench/page-timings", testMatch: "timings.mts" },
    { name: "projector-bench", testDir: "../../bench/page-timings", testMatch: "projector.mts" },
    { name: "screenshots", testMatch: "screenshots.ts" },
    { name: "graph-bench", testDir: "../../bench/graph-timings", testMatch: "timings.mts" },
    { name: "model-bench", testDir: "../../bench/graph-timings", testMatch: "models.mts" },
  ],
});
