import { defineConfig } from "@playwright/test";
import { chromium, firefox } from "./harness/browsers";
import { baseConfig } from "./harness/config";

export default defineConfig(baseConfig, {
  testMatch: "**/*.spec.ts",
  workers: 2,
  projects: [
    { name: "chromium", use: chromium() },
    // The main paths run in Firefox too. Their titles end in this tag.
    { name: "firefox", use: firefox(), grep: /@firefox/ },
  ],
});
