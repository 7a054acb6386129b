"""Time `board table` and tbparse with pandas on 100 runs of the sweep workload."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tbparse import SummaryReader

from make_logs import DONE_TAG

REPEATS = 9
ANCHOR = "train/loss"
# Ten groups of ten runs.
GROUPS = r"run(\d{3})"


def with_board(board: Path, folder: Path) -> pd.DataFrame:
    flags = ["--tag=.", f"--stat=at-best:{ANCHOR}", f"--group=regex:{GROUPS}"]
    command = [str(board), "table", str(folder), *flags, "--format=json", "--no-cache"]
    rows = json.loads(subprocess.check_output(command))["rows"]
    results = {
        (row["name"], tag): (result["value"], result["std"], result["n"])
        for row in rows
        for tag, result in row["values"].items()
    }
    return pd.DataFrame(list(results.values()), pd.MultiIndex.from_tuples(results))


def with_pandas(folder: Path) -> pd.DataFrame:
    points: pd.DataFrame = SummaryReader(folder, extra_columns={"dir_name"}).scalars
    # The join below has no rule for a tag that is logged at only one step.
    points = points[points["tag"] != DONE_TAG]
    lowest = points[points["tag"] == ANCHOR].groupby("dir_name")["value"].idxmin()
    results = points.merge(points.loc[lowest, ["dir_name", "step"]])
    groups = results["dir_name"].str.extract(GROUPS)[0]
    return results.groupby([groups, "tag"])["value"].agg(["mean", "std", "count"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path, help="a release build")
    parser.add_argument("folder", type=Path, help="made if it does not exist")
    parser.add_argument("--runs", type=int, default=100)
    args = parser.parse_args()
    if not args.folder.exists():
        script = Path(__file__).with_name("make_logs.py")
        scale = f"--scale={args.runs / 1000}"
        subprocess.check_call([sys.executable, script, "sweep", args.folder, scale])

    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        found = with_board(args.board, args.folder)
        times.append(time.perf_counter() - start)
    start = time.perf_counter()
    expected = with_pandas(args.folder)
    own, peer = statistics.median(times), time.perf_counter() - start
    np.testing.assert_allclose(found.loc[expected.index], expected, rtol=1e-9)

    print("| Runs | `board table` | tbparse with pandas | Ratio |")
    print("| --- | --- | --- | --- |")
    runs = len(list(args.folder.glob("run*")))
    print(f"| {runs} | {own:.3f} s | {peer:.1f} s | {peer / own:.0f} |")


if __name__ == "__main__":
    main()
