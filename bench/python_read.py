"""Time `scopeboard.read(...).scalars()` and tbparse on the same million points."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import scopeboard
from tbparse import SummaryReader

# Every read is a first one.
os.environ["SCOPEBOARD_CACHE_SIZE"] = "0"

TAGS = 10
REPEATS = 5


def write_logs(folder: Path, runs: int, points: int) -> None:
    rng = np.random.default_rng(0)
    tags = [f"train/metric_{index}" for index in range(TAGS)]
    for run in range(runs):
        writer = scopeboard.SummaryWriter(folder / f"run_{run}")
        for step, row in enumerate(rng.random((points // runs // TAGS, TAGS)).tolist()):
            for tag, value in zip(tags, row, strict=True):
                writer.add_scalar(tag, value, step)
        writer.close()


def timed(read: Callable[[], pd.DataFrame]) -> tuple[float, float, pd.DataFrame]:
    """The wall time, the CPU time of all threads, and the result."""
    wall, cpu = time.perf_counter(), time.process_time()
    frame = read()
    return time.perf_counter() - wall, time.process_time() - cpu, frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder), args.runs, args.points)
        trials = [
            timed(lambda: scopeboard.read(folder).scalars()) for _ in range(REPEATS)
        ]
        columns = {"dir_name", "wall_time"}
        *peer, expected = timed(
            lambda: SummaryReader(folder, extra_columns=columns).scalars
        )
    ours = [statistics.median(trial[column] for trial in trials) for column in (0, 1)]
    frame = trials[0][2]
    expected = expected.rename(columns={"dir_name": "run"}).sort_values(
        ["run", "tag", "step"]
    )
    for column in ["run", "tag", "step", "wall_time", "value"]:
        assert list(frame[column]) == list(expected[column]), column

    print(f"| {len(frame):,} points | scopeboard | tbparse | Ratio |")
    print("| --- | --- | --- | --- |")
    for name, own, other in zip(["Wall time", "CPU time"], ours, peer, strict=True):
        print(f"| {name} | {own:.3f} s | {other:.1f} s | {other / own:.0f} |")


if __name__ == "__main__":
    main()
