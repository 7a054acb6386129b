/** Runs the built programs. */
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../../..");

/** A logdir that a real producer wrote. */
export function fixture(name: string): string {
  return join(root, "tests/fixtures/logs", name);
}

export function fault(name: string): string {
  return join(root, "tests/fixtures/faults", name);
}

export function model(name: string): string {
  return join(root, "tests/fixtures/models", name);
}

export function tracker(name: string): string {
  return join(root, "tests/fixtures/trackers", name);
}

/** Logs with embeddings, traces, tables, meshes and video. */
export function plugins(name: string): string {
  return join(root, "tests/fixtures/plugins/logs", name);
}

/** `board`, or an example such as `examples/linear`. BOARD_PROFILE=release picks that build. */
export function program(name: string): string {
  const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
  const suffix = process.platform === "win32" ? ".exe" : "";
  const path = join(target, process.env.BOARD_PROFILE ?? "debug", name + suffix);
  if (existsSync(path)) return path;
  throw new Error(`${path} is missing: run \`cargo build --bins --examples\` or \`tests/run\``);
}

/** Runs a built program to its end, and returns what it printed. */
export async function run(name: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program(name), args, { maxBuffer: 1 << 28 })).stdout;
}

/** A running server. */
export class Board {
  private constructor(
    private readonly child: ChildProcess,
    /** The URL that the server printed. */
    readonly url: string,
  ) {}

  /** Serves on a free port, unless `flags` name one. */
  static start(logdir: string, ...flags: string[]): Promise<Board> {
    return Board.spawn(program("board"), [`--logdir=${logdir}`, "--port=0", ...flags]);
  }

  /** Starts any program, and waits until it prints a URL on stderr. */
  static spawn(command: string, args: string[]): Promise<Board> {
    const child = spawn(command, args, { stdio: ["ignore", "ignore", "pipe"] });
    let printed = "";
    return new Promise((resolve, reject) => {
      const silent = () => reject(new Error(`the server printed no address: ${printed}`));
      setTimeout(silent, 100_000).unref();
      child.on("error", reject);
      child.on("exit", () => reject(new Error(`the server ended: ${printed}`)));
      child.stderr.on("data", (chunk) => {
        printed += chunk;
        const url = /(http:\/\/\S+)\s/.exec(printed)?.[1];
        if (url) resolve(new Board(child, url));
      });
    });
  }

  /** The server's peak memory in MB. This needs Linux. */
  peakMemory(): number {
    const status = readFileSync(`/proc/${this.child.pid}/status`, "utf8");
    return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
  }

  async stop(): Promise<void> {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    this.child.kill();
    await once(this.child, "exit");
  }
}
