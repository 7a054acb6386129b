import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || onPath.find(existsSync);
  if (found) return found;
  throw new Error("Chromium is not on PATH: install it, or set CHROMIUM to its full path");
}

export const launchOptions = { executablePath: findChromium(), args: ["--disable-quic"] };
