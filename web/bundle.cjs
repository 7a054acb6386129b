// Run by build.rs, with the packages under NODE_PATH. The argument is the output folder,
// which gets the scripts and the style sheet, and `main-script` with the name of the first to load.
const { mkdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { basename, resolve } = require("node:path");
const { build, buildSync } = require("esbuild");

// The licences of what is bundled ask that their notices go with it.
const notices = ["preact", "@preact/signals", "uplot"].map(
  (name) => `${name}\n\n${readFileSync(`${process.env.NODE_PATH}/${name}/LICENSE`, "utf8")}`,
);

const out = process.argv[2];
rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });

// The page checks each answer against shapes that are derived here from the server's types.
const parser = resolve(out, "parseShapes.cjs");
buildSync({ entryPoints: ["client/api/parseShapes.ts"], outfile: parser, format: "cjs" });
const types = readFileSync("client/api/generated.ts", "utf8");
const shapes = require(parser).parseShapes(types, ["TraceHeader"]);
rmSync(parser);

const MAIN = "client/main.tsx";

// Each folder's `lazy.ts` is loaded when it is needed. If each of them imports the whole first page,
// that stays one script, where it would be split by which of them use its parts.
const keepFirstPageWhole = {
  name: "keep the first page whole",
  setup: ({ onLoad }) =>
    onLoad({ filter: /[\\/]lazy\.ts$/ }, ({ path }) => ({
      contents: `import ${JSON.stringify(resolve(MAIN))};\n${readFileSync(path, "utf8")}`,
      loader: "ts",
    })),
};

build({
  entryPoints: { app: MAIN },
  outdir: out,
  chunkNames: "[hash]",
  nodePaths: [process.env.NODE_PATH],
  define: { API_SHAPES: JSON.stringify(shapes) },
  plugins: [keepFirstPageWhole],
  bundle: true,
  splitting: true,
  format: "esm",
  minify: true,
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
  metafile: true,
  write: false,
}).then(({ outputFiles, metafile }) => {
  const isMain = ([path, { inputs }]) => path.endsWith(".js") && MAIN in inputs;
  const main = basename(Object.entries(metafile.outputs).find(isMain)[0]);
  writeFileSync(resolve(out, "main-script"), main);
  for (const { path, text } of outputFiles) {
    // `app.js` only imports the main script, and `app.css` has every style.
    const name = basename(path);
    if (name === "app.js" || (name.endsWith(".css") && name !== "app.css")) continue;
    writeFileSync(path, name === main ? `/*!\n${notices.join("\n")}*/\n${text}` : text);
  }
});
