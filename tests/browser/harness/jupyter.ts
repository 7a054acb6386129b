/** A real Jupyter server with `jupyter-server-proxy`, on loopback. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { root } from "./board";
import { freePort } from "./nginx";

export const JUPYTER_TOKEN = "jupyter";

/** Serves under `baseUrl` and any host name, as on a hub, while `use` runs. */
export async function withJupyter(
  home: string,
  baseUrl: string,
  use: (port: number) => Promise<void>,
) {
  const port = await freePort();
  const program = resolve(
    root,
    process.env.CARGO_TARGET_DIR ?? "target",
    "venv/bin/jupyter-server",
  );
  const flags = [
    "--allow-root",
    "--ip=127.0.0.1",
    `--port=${port}`,
    `--IdentityProvider.token=${JUPYTER_TOKEN}`,
    `--ServerApp.base_url=${baseUrl}`,
    "--ServerApp.allow_remote_access=True",
    "--log-level=ERROR",
  ];
  const jupyter = spawn(program, flags, {
    cwd: home,
    env: { ...process.env, HOME: home },
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(jupyter, "spawn");
  const ended = once(jupyter, "exit");
  try {
    const api = `http://127.0.0.1:${port}${baseUrl}api`;
    await expect(async () => expect((await fetch(api)).status).toBe(200)).toPass({
      timeout: 60_000,
    });
    await use(port);
  } finally {
    jupyter.kill();
    await ended;
  }
}
