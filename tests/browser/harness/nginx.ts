/** Real nginx, on loopback, in front of a server. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect } from "@playwright/test";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Serves `upstream` under `prefix`, which it strips, while `use` runs. It buffers every response. */
export async function behindNginx(
  folder: string,
  prefix: string,
  upstream: string,
  use: (url: string) => Promise<void>,
) {
  const port = await freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const configuration = `
    daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port};
        location ${prefix} {
          proxy_pass ${upstream};
          proxy_set_header Host $http_host;
          proxy_buffering on;
          proxy_ignore_headers X-Accel-Buffering;
        }
      }
    }`;
  writeFileSync(join(folder, "nginx.conf"), configuration);
  const flags = ["-p", folder, "-c", "nginx.conf", "-e", "error.log"];
  const nginx = spawn(process.env.NGINX ?? "/usr/sbin/nginx", flags, { stdio: "inherit" });
  await once(nginx, "spawn");
  const ended = once(nginx, "exit");
  try {
    const url = `http://127.0.0.1:${port}${prefix}`;
    await expect(async () => expect((await fetch(url)).status).toBe(200)).toPass({
      timeout: 30_000,
    });
    await use(url);
  } finally {
    nginx.kill();
    await ended;
  }
}
