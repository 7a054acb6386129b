// Run by build.rs, with the packages under NODE_PATH. The argument is the output folder.
require("esbuild").buildSync({
  entryPoints: { app: "client/main.tsx" },
  outdir: process.argv[2],
  nodePaths: [process.env.NODE_PATH],
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
});
