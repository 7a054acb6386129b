"""Time `board` and W&B's datastore on one `.wandb` file of a million rows.

It needs a client that still has the datastore, such as wandb 0.26.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")

import wandb
from wandb.proto.wandb_internal_pb2 import Record
from wandb.sdk.internal.datastore import DataStore

ROWS = 1_000_000
LOGGED_ROWS = 2_000
METRICS = ["train/loss", "train/accuracy", "train/grad_norm", "lr", "epoch"]


def records(log: Path) -> Iterator[Record]:
    store = DataStore()
    store.open_for_scan(str(log))
    return map(Record.FromString, iter(store.scan_data, None))


def generate(log: Path) -> None:
    """The client logs some rows, and its datastore repeats them at later steps."""
    with tempfile.TemporaryDirectory() as folder:
        with wandb.init(dir=folder, settings=wandb.Settings(silent=True)) as run:
            for step in range(LOGGED_ROWS):
                run.log({name: 1 / (step + at + 1) for at, name in enumerate(METRICS)})
        logged = list(records(next(Path(folder).glob("wandb/offline-*/*.wandb"))))
    repeated = [r for r in logged if r.HasField("history") or r.HasField("summary")]
    log.parent.mkdir(parents=True, exist_ok=True)
    partial = log.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    store, step = DataStore(), 0
    store.open_for_write(str(partial))
    with mock.patch("os.fsync"):
        store.write(next(record for record in logged if record.HasField("run")))
        for record in repeated * (ROWS // LOGGED_ROWS):
            if record.HasField("history"):
                own = {"_step": step, "_timestamp": 1.7e9 + step / 7}
                for item in record.history.item:
                    if (key := item.key or item.nested_key[0]) in own:
                        item.value_json = repr(own[key])
                record.history.step.num = step
                step += 1
            store.write(record)
    store.close()
    partial.rename(log)


def read_records(log: Path) -> None:
    assert sum(record.HasField("history") for record in records(log)) == ROWS


def read_values(log: Path) -> None:
    series: dict[str, list[float]] = {}
    for record in records(log):
        for item in record.history.item:
            name = item.key or ".".join(item.nested_key)
            series.setdefault(name, []).append(json.loads(item.value_json))
    assert len(series["lr"]) == ROWS


def inspect(board: Path, log: Path) -> None:
    printed = subprocess.check_output(
        [board, "inspect", "--no-cache", log.parent], text=True
    )
    assert f"{ROWS * len(METRICS):,} values" in printed, printed


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "board", type=Path, nargs="?", help="leave out to only generate"
    )
    parser.add_argument("--data", type=Path, required=True, help="kept between runs")
    arguments = parser.parse_args()
    wandb._assert_is_internal_process = True
    log = arguments.data / "wandb-rows/run-20260101_000000-rows/run-rows.wandb"
    if not log.exists():
        generate(log)
    if arguments.board is None:
        sys.exit()
    ours = min(seconds(lambda: inspect(arguments.board, log)) for _ in range(3))
    times = {
        "`board inspect`": ours,
        "The datastore, records only": seconds(lambda: read_records(log)),
        "The datastore, with their values": seconds(lambda: read_values(log)),
    }
    size = log.stat().st_size / 1e6
    print(f"{ROWS:,} rows, {size:.0f} MB, wandb {wandb.__version__}\n")
    print("| Reader | Seconds | Times `board`'s |\n| --- | --- | --- |")
    for reader, taken in times.items():
        print(f"| {reader} | {taken:.2f} | {taken / ours:.1f} |")


if __name__ == "__main__":
    main()
