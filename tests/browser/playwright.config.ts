import { defineConfig } from "@playwright/test";
import { launchOptions } from "./harness/chromium";

export default defineConfig({
  testMatch: "**/*.spec.ts",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  // These only end a hang: they say nothing about speed.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { launchOptions, viewport: { width: 1440, height: 900 }, timezoneId: "UTC" },
});
