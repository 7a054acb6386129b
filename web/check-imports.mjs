// Checks that the folders of `client`, or of the folder given as an argument, import one way.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** A folder may import only from the folders before it. A new folder must be added here. */
const ORDER = [
  "ui",
  "api",
  "state",
  "runs",
  "cards",
  "graph",
  "derived",
  "curves",
  "figure",
  "media",
  "logged-tables",
  "meshes",
  "embeddings",
  "profile",
  "findings",
  "table",
  "compare",
  "views",
  "shell",
  "main.tsx",
];

const RELATIVE_IMPORT = /\b(?:from|import)[\s(]*["'](\.[^"']*)["']/g;

const root = process.argv[2] ?? "client";
const folderOf = (path) => path.split(sep)[0];

function errorsIn(file) {
  const folder = folderOf(file);
  if (!ORDER.includes(folder)) return [`${folder} is not listed in ORDER`];
  const allowed = ORDER.slice(0, ORDER.indexOf(folder) + 1);
  return [...readFileSync(join(root, file), "utf8").matchAll(RELATIVE_IMPORT)]
    .filter(([, path]) => !allowed.includes(folderOf(join(dirname(file), path))))
    .map(([, path]) => `${folder} may not import ${path}`);
}

for (const file of readdirSync(root, { recursive: true })) {
  if (!/(?<!\.d)\.tsx?$/.test(file)) continue;
  for (const error of errorsIn(file)) {
    console.error(`${join(root, file)}: ${error} (see web/check-imports.mjs)`);
    process.exitCode = 1;
  }
}
