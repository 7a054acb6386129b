/** What every browser test imports. A console error or warning, or an exception, fails the test. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { Board } from "./board";
import { recordCanvasText } from "./chart";

export type { Locator, Page } from "@playwright/test";
export { doubleClick, download, drag, submit } from "./actions";
export { Board, fault, fixture, model, plugins, program, root, run, tracker } from "./board";
export { Log, values } from "./log";
export { expect };

interface Fixtures {
  /** An empty folder, which is removed after the test. */
  logdir: string;
  /** The data folder of every program that the test starts. It is empty at first. */
  dataFolder: string;
  /** Starts a server, which is stopped after the test. */
  serve(logdir: string, ...flags: string[]): Promise<Board>;
  /** Serves a logdir, and opens the page with this fragment. */
  open(logdir: string, fragment?: string): Promise<Board>;
  /** Allows matching console messages, in a test that causes them on purpose. */
  allowErrors(pattern: RegExp): void;
}

async function withFolder(use: (folder: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "scopeboard-"));
  await use(folder);
  rmSync(folder, { recursive: true, force: true });
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  logdir: ({}, use) => withFolder(use),

  dataFolder: [
    // biome-ignore lint/correctness/noEmptyPattern: as above
    ({}, use) =>
      withFolder((folder) => {
        Object.assign(process.env, { XDG_DATA_HOME: folder, APPDATA: folder });
        process.env.SCOPEBOARD_CACHE_DIR = `${folder}/cache`;
        return use(folder);
      }),
    { auto: true },
  ],

  // Depending on `logdir` keeps the folder until the pages have closed.
  serve: async ({ context, logdir: _ }, use) => {
    const boards: Board[] = [];
    await use(async (logdir, ...flags) => {
      const board = await Board.start(logdir, ...flags);
      boards.push(board);
      return board;
    });
    // Pages close first, or they would report the lost server.
    await Promise.all(context.pages().map((page) => page.close()));
    await Promise.all(boards.map((board) => board.stop()));
  },

  open: async ({ page, serve }, use) => {
    await use(async (logdir, fragment = "") => {
      const board = await serve(logdir);
      await page.goto(`${board.url}#${fragment.replace(/^#/, "")}`);
      return board;
    });
  },

  allowErrors: [
    async ({ context }, use) => {
      const [errors, allowed]: [string[], RegExp[]] = [[], []];
      context.on("console", (message) => {
        if (["error", "warning"].includes(message.type()))
          errors.push(`${message.text()} ${message.location().url}`);
      });
      context.on("weberror", (error) => errors.push(String(error.error().stack)));
      await context.addInitScript(recordCanvasText);
      await use((pattern) => allowed.push(pattern));
      const unexpected = errors.filter((text) => !allowed.some((pattern) => pattern.test(text)));
      expect(unexpected, "the console").toEqual([]);
    },
    { auto: true },
  ],
});
