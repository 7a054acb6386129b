/** The installed browsers. Playwright's own builds are not used, so nothing is downloaded. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./board";

/** Each worker process has its own folder. */
export const FIREFOX_DOWNLOADS = join(root, `tests/browser/test-results/downloads-${process.pid}`);

const FINE_POINTER_WITH_HOVER = 6;

/** The path in the environment variable, or else the first of `names` that is on PATH. */
function find(variable: string, names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[variable] || onPath.find(existsSync);
  if (found) return found;
  throw new Error(`${names[0]} is not on PATH: install it, or set ${variable} to its full path`);
}

export function chromium() {
  const names = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];
  return { launchOptions: { executablePath: find("CHROMIUM", names), args: ["--disable-quic"] } };
}

/**
 * The channel makes Playwright drive a stock Firefox through WebDriver BiDi. Playwright 1.65 and
 * later need `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 lacks.
 */
export function firefox() {
  const executablePath = find("FIREFOX", ["firefox-esr", "firefox", "firefox.exe"]);
  // A headless Firefox reports no mouse, and would get the layout for touch screens.
  const firefoxUserPrefs = { "ui.primaryPointerCapabilities": FINE_POINTER_WITH_HOVER };
  return {
    browserName: "firefox",
    channel: "moz-firefox",
    launchOptions: { executablePath, firefoxUserPrefs, downloadsPath: FIREFOX_DOWNLOADS },
  } as const;
}
