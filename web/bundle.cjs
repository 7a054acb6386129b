// Run by build.rs, with the packages under NODE_PATH. The argument is the output folder.
const { readFileSync, rmSync } = require("node:fs");
const { resolve } = require("node:path");
const { buildSync } = require("esbuild");

// The licences of what is bundled ask that their notices go with it.
const notices = ["preact", "@preact/signals", "uplot"].map(
  (name) => `${name}\n\n${readFileSync(`${process.env.NODE_PATH}/${name}/LICENSE`, "utf8")}`,
);

// The page checks each answer against shapes that are derived here from the server's types.
const parser = resolve(process.argv[2], "parseShapes.cjs");
buildSync({ entryPoints: ["client/api/parseShapes.ts"], outfile: parser, format: "cjs" });
const types = readFileSync("client/api/generated.ts", "utf8");
const shapes = require(parser).parseShapes(types, ["TraceHeader"]);
rmSync(parser);

buildSync({
  entryPoints: { app: "client/main.tsx" },
  outdir: process.argv[2],
  nodePaths: [process.env.NODE_PATH],
  banner: { js: `/*!\n${notices.join("\n")}*/` },
  define: { API_SHAPES: JSON.stringify(shapes) },
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
});
