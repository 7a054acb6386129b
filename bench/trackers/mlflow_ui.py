"""Time `board` and `mlflow ui` from their start to a first whole curve.

Run it with a Python that has MLflow. FOLDER keeps the generated stores between runs.
"""

import argparse
import contextlib
import hashlib
import json
import math
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

RUNS, METRICS, STEPS, PARAMS = 1000, 20, 500, 10
START_MS = 1_700_000_000_000
ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ALLOW_FILE_STORE": "true"}
TAG = "metric0"

Ask = Callable[..., Any]


def run_ids() -> Iterator[tuple[int, str]]:
    return ((run, hashlib.md5(b"%d" % run).hexdigest()) for run in range(RUNS))


def point(run: int, metric: int, step: int) -> tuple[int, float]:
    value = math.exp(-step / (50 + run)) + 0.1 * math.sin(run + metric + step**2)
    return START_MS + 1000 * (run * STEPS + step), value


def store_uri(folder: Path, store: str) -> str:
    return f"sqlite:///{folder}/mlflow.db" if store == "sqlite" else f"{folder}/mlruns"


def make_files(folder: Path) -> None:
    for run, id in run_ids():
        top, started = folder / "mlruns/0" / id, point(run, 0, 0)[0]
        files = {
            "meta.yaml": f"artifact_uri: {top}/artifacts\nend_time: {started}\n"
            f"experiment_id: '0'\nlifecycle_stage: active\nrun_id: '{id}'\n"
            f"run_name: run{run}\nstart_time: {started}\nstatus: 3\nuser_id: a\n",
            "tags/mlflow.runName": f"run{run}",
            **{f"params/param{n}": str(run % (n + 2)) for n in range(PARAMS)},
        }
        for metric in range(METRICS):
            lines = ((*point(run, metric, step), step) for step in range(STEPS))
            files[f"metrics/metric{metric}"] = "".join(map("%d %r %d\n".__mod__, lines))
        for name in ("artifacts", "metrics", "params", "tags"):
            (top / name).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (top / name).write_text(text)


def make_sqlite(folder: Path) -> None:
    database = sqlite3.connect(folder / "mlflow.db")
    database.executescript(
        "PRAGMA journal_mode = off; PRAGMA synchronous = off;"
        "PRAGMA cache_size = -500000"
    )
    for run, id in run_ids():
        database.execute(
            "INSERT INTO runs (run_uuid, name, status, start_time, lifecycle_stage,"
            " artifact_uri, experiment_id, user_id)"
            " VALUES (?, ?, 'FINISHED', ?, 'active', ?, 0, 'a')",
            (id, f"run{run}", point(run, 0, 0)[0], f"{folder}/mlruns/0/{id}/artifacts"),
        )
        tag = ("mlflow.runName", f"run{run}", id)
        database.execute("INSERT INTO tags VALUES (?, ?, ?)", tag)
        params = [(f"param{n}", run % (n + 2), id) for n in range(PARAMS)]
        database.executemany("INSERT INTO params VALUES (?, ?, ?)", params)
        rows = [
            (f"metric{metric}", *point(run, metric, step), step, id)
            for step in range(STEPS)
            for metric in range(METRICS)
        ]
        into = "(key, timestamp, value, step, run_uuid, is_nan) VALUES (?,?,?,?,?,0)"
        database.executemany(f"INSERT INTO metrics {into}", rows)
        database.executemany(f"INSERT INTO latest_metrics {into}", rows[-METRICS:])
    database.commit()
    database.close()


def make(folder: Path, store: str) -> None:
    """MLflow makes the empty store. Its client would take hours to fill it."""
    if (folder / "complete").exists():
        return
    from mlflow import MlflowClient

    folder.mkdir(parents=True)
    with contextlib.chdir(folder):
        MlflowClient(store_uri(folder, store)).search_experiments()
    (make_sqlite if store == "sqlite" else make_files)(folder)
    (folder / "complete").touch()


def board_has_curve(ask: Ask) -> bool:
    queries = (urlencode({"run": run, "tag": TAG}) for run in ask("data/runs")[:3])
    curves = (ask(f"data/plugin/scalars/scalars?{query}") for query in queries)
    return any(len(curve) == STEPS for curve in curves)


def mlflow_has_curve(ask: Ask) -> bool:
    """Asks for one page of runs, as MLflow's own page does, and then for a curve."""
    page = {"experiment_ids": ["0"], "max_results": 100}
    run = ask("ajax-api/2.0/mlflow/runs/search", page)["runs"][0]["info"]["run_id"]
    query = urlencode({"run_id": run, "metric_key": TAG, "max_results": 25_000})
    history = ask(f"ajax-api/2.0/mlflow/metrics/get-history?{query}")
    return len(history["metrics"]) == STEPS


class Server:
    def __init__(self, command: list[str], folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.opener = build_opener(ProxyHandler({}))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [*command, "--host=127.0.0.1", f"--port={self.port}"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def ask(self, route: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        url = f"http://127.0.0.1:{self.port}/{route}"
        request = Request(url, data, {"Content-Type": "application/json"})
        with self.opener.open(request, timeout=600) as response:
            return json.load(response)

    def seconds_until(self, is_ready: Callable[[Ask], bool]) -> float:
        while self.process.poll() is None:
            with contextlib.suppress(OSError):
                if is_ready(self.ask):
                    return time.perf_counter() - self.started
            time.sleep(max(0.005, 0.03 * (time.perf_counter() - self.started)))
        sys.exit(f"{self.process.args!r} ended with {self.process.returncode}")

    def cpu_seconds(self) -> float:
        """User and system time, with that of threads that have ended."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2]
        return sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--idle", type=float, default=10, help="seconds")
    parser.add_argument("--store", choices=["files", "sqlite"], action="append")
    args = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    print("| Store | `mlflow ui` | `board` | Ratio | All runs loaded | Idle CPU |")
    print("| --- " * 6 + "|")
    for store in args.store or ("files", "sqlite"):
        folder = args.folder.resolve() / f"mlflow-{store}"
        make(folder, store)
        board = [str(args.board.resolve()), str(folder), "--no-cache"]
        # Both servers then find the store in the page cache.
        subprocess.run(
            [board[0], "inspect", *board[1:]], capture_output=True, check=True
        )
        with contextlib.closing(Server(board, folder)) as server:
            ours = server.seconds_until(board_has_curve)
            loaded = server.seconds_until(
                lambda ask: not ask("api/overview")["loading"]
            )
            time.sleep(2)
            before = server.cpu_seconds()
            time.sleep(args.idle)
            idle = (server.cpu_seconds() - before) / args.idle
        peer = [sys.executable, "-m", "mlflow", "ui", "--workers=1"]
        peer.append(f"--backend-store-uri={store_uri(folder, store)}")
        with contextlib.closing(Server(peer, folder)) as server:
            theirs = server.seconds_until(mlflow_has_curve)
        print(
            f"| {store} | {theirs:.2f} s | {ours:.2f} s | 1/{theirs / ours:.0f} "
            f"| {loaded:.1f} s | {idle:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
