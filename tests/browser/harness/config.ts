/** The settings that the tests share with the benchmarks and the screenshots. */
import { defineConfig } from "@playwright/test";

export const baseConfig = defineConfig({
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  // These timeouts only end a hang. They do not test speed.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { viewport: { width: 1440, height: 900 }, timezoneId: "UTC" },
});
