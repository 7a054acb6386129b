"""Time how long a server takes to update its findings after one step is appended."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from make_logs import EVENT_FILE, field, record, stamp, version_record

APPENDS = 50
CURVES = ["train/loss", "val/loss", "train/acc", "val/acc", "lr"]
FAMILIES = ["weight_norm", "grad_norm", "update_ratio", "activation_norm"]


def events(tags: int, steps: range) -> Iterator[bytes]:
    """One event for each step. Most tags are those of `watch`, which rules all read."""
    layers = (f"{FAMILIES[i % 4]}/{i // 4}.w" for i in range(tags - len(CURVES)))
    values = [
        field(1, field(1, tag.encode()) + b"\x15" + bytes(4))
        for tag in [*CURVES, *layers]
    ]
    summary = np.frombuffer(field(5, b"".join(values)), np.uint8).copy()
    ends = np.cumsum([len(value) for value in values])
    places = (ends + len(summary) - ends[-1] - 4)[:, None] + np.arange(4)
    rng = np.random.default_rng(steps.start)
    for step in steps:
        row = (0.2 + 0.7 * np.exp(-step / 3000)) * rng.lognormal(0, 0.02, tags)
        row[2:4] = 1 - row[2:4]
        summary[places] = row.astype("<f4").view(np.uint8).reshape(-1, 4)
        yield record(stamp(step) + summary.tobytes())


def get(url: str) -> tuple[Any, float]:
    began = time.perf_counter()
    with urllib.request.urlopen(url, timeout=600) as answer:
        body = answer.read()
    return json.loads(body), 1000 * (time.perf_counter() - began)


def measure(url: str, file: Path, tags: int, steps: int) -> None:
    def wait_for(step: int) -> None:
        runs = lambda: get(f"{url}api/overview")[0]["runs"]  # noqa: E731
        while [int(run.get("step") or -1) for run in runs()] != [step]:
            time.sleep(0.05)

    wait_for(steps - 1)
    first = get(f"{url}api/findings")[1]
    changed, unchanged = [], []
    for step in range(steps, steps + APPENDS):
        with file.open("ab") as out:
            out.writelines(events(tags, range(step, step + 1)))
        wait_for(step)
        changed.append(get(f"{url}api/findings")[1])
        unchanged.append(get(f"{url}api/findings")[1])
    print(f"| Findings of {tags:,} tags of {steps:,} steps | Time, with HTTP |")
    print("| --- | --- |")
    print(f"| The first check | {first:.0f} ms |")
    print(f"| After one more step, median | {statistics.median(changed):.2f} ms |")
    print(f"| After one more step, slowest of {APPENDS} | {max(changed):.2f} ms |")
    print(f"| With nothing new, median | {statistics.median(unchanged):.2f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("data", type=Path, help="where the log, of 2 GB, is kept")
    parser.add_argument("--tags", type=int, default=2_000)
    parser.add_argument("--steps", type=int, default=30_000)
    args = parser.parse_args()
    file = args.data / f"findings-{args.tags}-{args.steps}" / EVENT_FILE
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with (staged := file.with_name(".staged")).open("wb") as out:
            out.write(version_record())
            out.writelines(events(args.tags, range(args.steps)))
        staged.rename(file)
    size = file.stat().st_size
    command = [args.board, "--logdir", file.parent, "--port", "0"]
    with tempfile.TemporaryDirectory() as home:
        server = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"XDG_DATA_HOME": home, "SCOPEBOARD_CACHE_DIR": home},
        )
        try:
            lines = (re.search(r"http://\S+/", line) for line in server.stdout or [])
            measure(next(filter(None, lines))[0], file, args.tags, args.steps)
        finally:
            server.terminate()
            server.wait()
            os.truncate(file, size)


if __name__ == "__main__":
    main()
