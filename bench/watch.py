"""Measure how soon `board watch` reports a NaN, and what quiet runs cost it."""

import argparse
import fcntl
import json
import math
import os
import pty
import random
import shutil
import statistics
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from make_logs import EVENT_FILE, field, record, summary, varint

RUNS = 1000
STEPS = 100
TAGS = ("train/loss", "train/accuracy", "val/loss")
NANS = 20
SETTLE_SECONDS = 4
IDLE_SECONDS = 12


def point(tag: str, step: int, value: float, wall_time: float) -> bytes:
    stamp = struct.pack("<Bd", 0x09, wall_time) + b"\x10" + varint(step)
    return record(stamp + summary(tag, struct.pack("<Bf", 0x15, value)))


def training(end: float) -> bytes:
    """A healthy run that logged every ten seconds until `end`."""
    start = end - 10 * STEPS
    version = record(struct.pack("<Bd", 0x09, start) + field(3, b"brain.Event:2"))
    return version + b"".join(
        point(tag, step, 1 / step if "loss" in tag else 1 - 1 / step, start + 10 * step)
        for step in range(1, STEPS + 1)
        for tag in TAGS
    )


def write_runs(logdir: Path, age: float) -> list[Path]:
    """The runs are written each time, since their age decides how they are watched."""
    shutil.rmtree(logdir, ignore_errors=True)
    end = time.time() - age
    data = training(end)
    files = [logdir / f"run{index:04}" / EVENT_FILE for index in range(RUNS)]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_bytes(data)
        os.utime(file, (end, end))
    return files


@contextmanager
def piped(board: Path, logdir: Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        [board, "watch", "--json", "--no-cache", logdir], stdout=subprocess.PIPE
    ) as process:
        try:
            assert next_event(process, "watching")["trials"] == RUNS
            yield process
        finally:
            process.terminate()


@contextmanager
def in_terminal(board: Path, logdir: Path) -> Iterator[subprocess.Popen[bytes]]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
    drawn = threading.Event()

    def drain() -> None:
        with suppress(OSError):
            while data := os.read(ours, 1 << 16):
                if b"run0000" in data:
                    drawn.set()

    threading.Thread(target=drain, daemon=True).start()
    with subprocess.Popen(
        ["setsid", "--ctty", board, "watch", "--no-cache", logdir],
        stdin=theirs,
        stdout=theirs,
        env=os.environ | {"TERM": "xterm-256color"},
    ) as process:
        try:
            assert drawn.wait(30), "the runs were not drawn"
            yield process
        finally:
            process.terminate()


def next_event(process: subprocess.Popen[bytes], name: str) -> dict[str, object]:
    assert process.stdout
    events = (json.loads(line) for line in process.stdout)
    return next(event for event in events if event["event"] == name)


def idle_percents(processes: list[subprocess.Popen[bytes]]) -> list[float]:
    time.sleep(SETTLE_SECONDS)
    watched = [psutil.Process(process.pid) for process in processes]
    for one in watched:
        one.cpu_percent()
    time.sleep(IDLE_SECONDS)
    return [one.cpu_percent() for one in watched]


def nan_delays(process: subprocess.Popen[bytes], files: list[Path]) -> Iterator[float]:
    rng = random.Random(0)
    for file in rng.sample(files, NANS):
        time.sleep(rng.uniform(0, 0.3))
        with file.open("ab") as out:
            out.write(point(TAGS[0], STEPS + 1, math.nan, time.time()))
        flushed = time.perf_counter()
        finding = next_event(process, "finding")
        yield time.perf_counter() - flushed
        assert (finding["kind"], finding["run"]) == ("non_finite", file.parent.name), (
            finding
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("scratch", type=Path, help="a folder for the generated runs")
    args = parser.parse_args()
    rows = []
    for label, age in (("that ended a day ago", 86_400), ("that have just paused", 0)):
        logdir = args.scratch / "watch"
        files = write_runs(logdir, age)
        with ExitStack() as stack:
            both = [
                stack.enter_context(how(args.board, logdir))
                for how in (piped, in_terminal)
            ]
            for where, percent in zip(
                ("piped", "in a terminal"), idle_percents(both), strict=True
            ):
                rows.append(
                    (f"CPU for {RUNS:,} runs {label}, {where}", percent, 1, "%")
                )
            if age == 0:
                delays = [1000 * delay for delay in nan_delays(both[0], files)]
    rows.append(
        (f"From flush to NaN, median of {NANS}", statistics.median(delays), 1000, " ms")
    )
    rows.append((f"From flush to NaN, slowest of {NANS}", max(delays), 1000, " ms"))
    print("| Measure | Result | Target | Ratio |\n| --- | --- | --- | --- |")
    for name, value, target, unit in rows:
        ratio = value / target
        print(f"| {name} | {value:.1f}{unit} | {target:,}{unit} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
