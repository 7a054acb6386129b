"""Checks that a running server follows a running W&B client.

Usage: python wandb_live.py PATH_OF_BOARD
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")

import wandb

Points = list[tuple[int, float]]


def served(url: str, run: str) -> Points:
    query = urllib.parse.urlencode({"run": run, "tag": "loss"})
    try:
        with urllib.request.urlopen(
            f"{url}data/plugin/scalars/scalars?{query}"
        ) as answer:
            return [(step, value) for _, step, value in json.load(answer)]
    except urllib.error.HTTPError:
        return []


def fresh(board: str, folder: str) -> Points:
    command = [board, "export", folder, "--tag", "loss"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "damaged" not in done.stderr, done.stderr
    rows = csv.DictReader(done.stdout.splitlines())
    return [(int(row["step"]), float(row["value"])) for row in rows]


def agreed(board: str, folder: str, url: str, run: str) -> Points:
    for _ in range(100):
        if (points := served(url, run)) == fresh(board, folder):
            return points
        time.sleep(0.2)
    raise AssertionError("the server differs from a fresh start")


def check(board: str, folder: str, url: str) -> None:
    run = wandb.init(dir=folder)
    log = next(Path(run.dir).parent.glob("*.wandb"))
    name = log.parent.relative_to(folder).as_posix()
    logged = [(step, 1 / (step + 1)) for step in range(900)]
    counts = []
    for step, loss in logged:
        run.log({"loss": loss})
        if step % 150 == 0:
            time.sleep(1)
            points = agreed(board, folder, url, name)
            assert points == logged[: len(points)]
            counts.append(len(points))
    run.finish()
    assert len(set(counts)) > 2, counts
    assert agreed(board, folder, url, name) == logged
    whole = log.read_bytes()
    log.write_bytes(whole[: len(whole) // 2])
    assert 0 < len(agreed(board, folder, url, name)) < len(logged)
    log.write_bytes(whole)
    assert agreed(board, folder, url, name) == logged
    print(f"wandb {wandb.__version__}: the server followed at {counts} rows")


def main(board: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [board, "--logdir", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                urls = (re.search(r"http://\S+/", line) for line in server.stderr)
                check(board, folder, next(filter(None, urls))[0])
            finally:
                server.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
