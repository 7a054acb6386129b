/** The lint that keeps the imports between the client's folders one-way. */
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@playwright/test";
import { root } from "./harness";

const CASES: [file: string, code: string, error: string][] = [
  ["curves/data/a.ts", 'import { a } from "../../state/url";', ""],
  ["curves/data/a.ts", 'import { a } from "../settings";', ""],
  ["state/a.ts", 'import { a } from "../shell/App";', "state may not import ../shell/App"],
  ["ui/axis/a.ts", 'import type {\n  A,\n} from "../../state/url";', "ui may not import"],
  ["cards/a.tsx", 'export { a } from "../curves/Chart";', "cards may not import"],
  ["cards/a.tsx", 'import "../media/media.css";', "cards may not import"],
  ["cards/a.tsx", 'await import("../media/Text");', "cards may not import"],
  ["other/a.ts", "", "other is not listed"],
];

test("the lint rejects an import from a later folder, and an unlisted folder", () => {
  for (const [index, [file, code, error]] of CASES.entries()) {
    const client = test.info().outputPath(`${index}`);
    mkdirSync(dirname(join(client, file)), { recursive: true });
    writeFileSync(join(client, file), code);
    const lint = spawnSync(process.execPath, [join(root, "web/check-imports.mjs"), client]);
    expect(lint.status, code).toBe(error ? 1 : 0);
    expect(String(lint.stderr)).toContain(error);
  }
});
