"""Measure `board` on logs of hundreds of millions of points. See docs/large-logs.md."""

import argparse
import contextlib
import http.client
import json
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from make_large_logs import write
from make_logs import DONE_TAG, EVENT_FILE, MANIFEST
from race import Server


@dataclass
class Bench:
    board: Path
    folder: Path
    cache: Path

    def workload(self, name: str) -> Path:
        """Writes it if need be, and reads it into the page cache."""
        write(name, self.folder / name)
        for path in (self.folder / name).glob(f"*/{EVENT_FILE}"):
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass
        return self.folder / name

    def clear(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    @contextlib.contextmanager
    def serve(self, logdir: Path, flags: str = "") -> Iterator[tuple[Server, float]]:
        """The server once it has loaded, and the seconds that took."""
        command = shlex.join([str(self.board), f"--cache-dir={self.cache}"])
        command += f" --port={{port}} --logdir={{logdir}} {flags}"
        late = json.loads((logdir / MANIFEST).read_text())["names"][0]
        with contextlib.closing(Server(command, logdir, 600)) as server:
            server.wait(lambda: server.steps(late, DONE_TAG), server.started)
            overview = "/api/overview"
            loaded = server.wait(
                lambda: not server.get(overview)["loading"], server.started
            )
            yield server, loaded


def post(server: Server, route: str, request: Any) -> None:
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", server.port)
    ) as link:
        headers = {"content-type": "application/json"}
        link.request("POST", f"/api/{route}", json.dumps(request), headers)
        answer = link.getresponse()
        if (body := answer.read()) and answer.status != 200:
            raise RuntimeError(body)


def seconds(work: Callable[[], object], times: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(times))


def chart(server: Server, logdir: Path, columns: int, smoothing: Any) -> None:
    work = json.loads((logdir / MANIFEST).read_text())
    settings = {"tags": work["tags"], "columns": columns, "smoothing": smoothing}
    post(server, "chart", {"chart": settings, "sources": [work["names"]]})


def memory(bench: Bench) -> None:
    """Peak memory includes a chart of every point, and the findings."""
    for name in ("long-x10", "long-x30"):
        logdir = bench.workload(name)
        bench.clear()
        for start, flags in (("first", ""), ("second", ""), ("no cache", "--no-cache")):
            with bench.serve(logdir, f"--memory=64M {flags}") as (server, loaded):
                chart(server, logdir, 1200, {"weight": 0.6})
                server.get("/api/findings")
                print(f"{name}, {start}: {loaded:.3f} s, {server.peak_rss_mb():.0f} MB")
    logdir = bench.workload("long-x10")
    for flags in ("", "--tag=train/loss --tag=zz/done"):
        with bench.serve(logdir, f"--no-cache {flags}") as (server, _):
            print(f"long-x10, --no-cache {flags}: {server.peak_rss_mb():.0f} MB")


def charts(bench: Bench) -> None:
    for name in ("single", "long-x10"):
        logdir = bench.workload(name)
        with bench.serve(logdir) as (server, _):
            cases = [
                (1200, {"weight": 0.6}),
                (450, {"weight": 0.6}),
                (1200, {"window": 1000}),
            ]
            for case in cases:
                took = seconds(partial(chart, server, logdir, *case), 7)
                print(f"{name}, {case[0]} pixels, {case[1]}: {took * 1e3:.0f} ms")


def timings(bench: Bench, name: str) -> dict[str, float]:
    logdir, found = bench.workload(name), {}

    def start() -> float:
        bench.clear()
        with bench.serve(logdir) as (_, loaded):
            return loaded

    found["first start"] = statistics.median(start() for _ in range(3))
    with bench.serve(logdir) as (server, found["second start"]):
        found["overview"] = seconds(lambda: server.get("/api/overview"), 3)
        found["runs table"] = seconds(lambda: post(server, "table", {"metrics": []}), 3)
    for command in ("inspect", "check", "table"):
        words = [bench.board, command, logdir, f"--cache-dir={bench.cache}"]
        run = partial(subprocess.run, words, capture_output=True)
        found[command] = seconds(run, 3)
    return found


def scale(bench: Bench) -> None:
    for name in ("runs", "tags"):
        small, large = timings(bench, name), timings(bench, f"{name}-x10")
        for key, took in small.items():
            ratio = large[key] / took
            print(f"{name}, {key}: {took:.3f} s, {large[key]:.3f} s, {ratio:.1f} times")


def main() -> None:
    parts = {"memory": memory, "charts": charts, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("folder", type=Path, help="keeps the workloads, 35 GB in all")
    parser.add_argument("--part", choices=parts, action="append", help="default: all")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.folder) as cache:
        bench = Bench(
            args.board.resolve(), args.folder.resolve(), Path(cache).resolve() / "cache"
        )
        for part in args.part or parts:
            parts[part](bench)


if __name__ == "__main__":
    main()
