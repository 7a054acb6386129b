// Run by build.rs, with the packages under NODE_PATH. The argument is the output folder.
const { readFileSync } = require("node:fs");

// The licences of what is bundled ask that their notices go with it.
const notices = ["preact", "@preact/signals", "uplot"].map(
  (name) => `${name}\n\n${readFileSync(`${process.env.NODE_PATH}/${name}/LICENSE`, "utf8")}`,
);

require("esbuild").buildSync({
  entryPoints: { app: "client/main.tsx" },
  outdir: process.argv[2],
  nodePaths: [process.env.NODE_PATH],
  banner: { js: `/*!\n${notices.join("\n")}*/` },
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
});
