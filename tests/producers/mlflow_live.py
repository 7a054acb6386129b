"""Serve a folder while the real MLflow or trackio logs into it, and check what shows.

Usage: mlflow_live.py BOARD files|sqlite|sqlite-wal|trackio|hammer [FLAG…]

`hammer` commits to a database of trackio's shape without a pause, and fails if it ever
has to wait for a lock. Run this with a Python that has MLflow and trackio.
"""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_ALLOW_FILE_STORE="true",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    GRADIO_ANALYTICS_ENABLED="False",
)


class Board:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert self.process.stderr
        found = (re.search(r"http://\S+", line) for line in self.process.stderr)
        self.url = next(filter(None, found))[0]

    def get(self, route: str, **query: str) -> Any:
        url = f"{self.url}data/{route}?{urlencode(query)}"
        with build_opener(ProxyHandler({})).open(url) as response:
            return json.load(response)

    def curves(self) -> list[list[float]]:
        """The values of `loss` in each run that has any."""
        tags = self.get("plugin/scalars/tags")
        runs = [run for run in tags if "loss" in tags[run]]
        points = (self.get("plugin/scalars/scalars", run=r, tag="loss") for r in runs)
        return [[value for _, _, value in curve] for curve in points]


def expect(what: str, holds: Callable[[], object]) -> None:
    start = time.monotonic()
    while not holds():
        assert time.monotonic() - start < 90, f"never happened: {what}"
        time.sleep(0.05)
    print(f"{what}: after {time.monotonic() - start:.2f} s", flush=True)


def loss(end: int, first: int = 0) -> list[float]:
    return [1 / (step + 3) for step in range(first, end)]


def drive_mlflow(board: Board, store: str) -> None:
    import mlflow
    from PIL import Image

    mlflow.set_tracking_uri("mlruns" if store == "files" else "sqlite:///mlflow.db")
    experiment = mlflow.set_experiment("live").experiment_id
    if store == "sqlite-wal":
        holder = sqlite3.connect("mlflow.db")
        holder.execute("PRAGMA journal_mode = wal").fetchall()
        holder.execute("SELECT * FROM runs").fetchall()
    client = mlflow.MlflowClient()
    with mlflow.start_run() as run:
        for step, value in enumerate(loss(60)):
            mlflow.log_metric("loss", value, step)
            if step % 20 == 19:
                expect("points", lambda n=step + 1: board.curves() == [loss(n)])
    id = run.info.run_id
    with mlflow.start_run(id):
        for step, value in enumerate(loss(80, 40), 40):
            mlflow.log_metric("loss", value, step, synchronous=False)
    expect("a resume", lambda: board.curves() == [loss(80)])
    client.log_image(id, Image.new("RGB", (4, 4)), key="a", step=1, synchronous=True)
    expect("an image", lambda: any(board.get("plugin/images/tags").values()))
    client.delete_run(id)
    expect("a deleted run", lambda: not board.get("runs"))
    client.restore_run(id)
    expect("a restored run", lambda: board.curves() == [loss(80)])
    client.delete_experiment(experiment)
    expect("a deleted experiment", lambda: not board.get("runs"))


def drive_trackio(board: Board) -> None:
    os.environ["TRACKIO_DIR"] = os.getcwd()
    import trackio
    from trackio.sqlite_storage import SQLiteStorage

    trackio.init(project="live", name="a", config={"lr": 1}, embed=False)
    for step, value in enumerate(loss(60)):
        trackio.log({"loss": value}, step)
        if step % 20 == 19:
            expect("points", lambda n=step + 1: board.curves() == [loss(n)])
    trackio.finish()
    SQLiteStorage.delete_run("live", "a")
    expect("a deleted run", lambda: not board.get("runs"))


def hammer(board: Board) -> None:
    for mode in ("delete", "wal"):
        database = sqlite3.connect("log.db", timeout=0, isolation_level=None)
        database.execute(f"PRAGMA journal_mode = {mode}").fetchall()
        database.execute("CREATE TABLE metrics (timestamp, run_name, step, metrics)")
        row = "INSERT INTO metrics VALUES ('2026-01-01T00:00:00Z', 'a', ?, ?)"
        count, start = 0, time.monotonic()
        while time.monotonic() - start < 10:
            database.execute(row, (count, json.dumps({"loss": 1 / (count + 3)})))
            count += 1
        expect(f"{count} commits ({mode})", lambda n=count: board.curves() == [loss(n)])
        database.close()
        assert os.listdir() == ["log.db"]
        Path("log.db").unlink()
        expect("a deleted database", lambda: not board.get("runs"))


def main() -> None:
    program, producer, *flags = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        board = Board([program, folder, "--port=0", "--host=127.0.0.1", *flags])
        os.chdir(folder)
        try:
            if producer == "hammer":
                hammer(board)
            elif producer == "trackio":
                drive_trackio(board)
            else:
                drive_mlflow(board, producer)
        finally:
            board.process.terminate()
            warnings = board.process.communicate()[1]
        assert "warning" not in warnings, warnings


if __name__ == "__main__":
    main()
