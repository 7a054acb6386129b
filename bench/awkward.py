"""Times board on corrupt files, many files or images, and an unreadable logdir.

python awkward.py path/to/board
"""

import argparse
import contextlib
import json
import os
import random
import shlex
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from make_logs import (
    EVENT_FILE,
    LOSS_TAG,
    image,
    masked_crc,
    record,
    scalar_record,
    stamp,
    summary,
    version_record,
)
from race import Server

MEGABYTE = 1 << 20
UNRELATED_FILES = 200_000
RUNS = 10_000


def long_headers() -> bytes:
    """Valid headers, back to back, that each claim the next 50 MB."""
    size = struct.pack("<Q", 50 * MEGABYTE)
    return (size + masked_crc(size)) * (MEGABYTE // 12)


GARBAGE: dict[str, Callable[[], bytes]] = {
    "random bytes": lambda: random.Random(0).randbytes(MEGABYTE),
    "zeros": lambda: bytes(MEGABYTE),
    "overlapping headers": long_headers,
}


def time_skipping_garbage(board: Path, block: bytes, megabytes: int) -> float:
    """Seconds for `board export` to find the point that lies after the garbage."""
    with tempfile.TemporaryDirectory() as logdir:
        with Path(logdir, EVENT_FILE).open("wb") as file:
            file.writelines([block] * megabytes + [scalar_record(LOSS_TAG, 7, 1)])
        start = time.perf_counter()
        result = subprocess.run(
            [board, "export", "--no-cache", logdir], capture_output=True, check=True
        )
        seconds = time.perf_counter() - start
    if f"{LOSS_TAG},7," not in result.stdout.decode():
        raise RuntimeError("the point after the garbage was lost")
    return seconds


def time_appends_beside_a_dataset(board: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        logdir = Path(name)
        for index in range(UNRELATED_FILES):
            path = logdir / "run" / "dataset" / str(index // 100) / f"{index}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        events = logdir / "run" / EVENT_FILE
        events.write_bytes(version_record())
        command = shlex.quote(str(board)) + " --no-notify --port={port} {logdir}"
        with contextlib.closing(Server(command, logdir, timeout=60)) as server:

            def append(step: int) -> float:
                time.sleep(random.random())
                with events.open("ab") as file:
                    file.write(scalar_record(LOSS_TAG, step, 1))
                now = time.perf_counter()
                return server.wait(lambda: step in server.steps("run", LOSS_TAG), now)

            delays = [append(step) for step in range(15)]
    print(
        f"append beside {UNRELATED_FILES:,} files, polling only: "
        f"median {statistics.median(delays):.2f} s, longest {max(delays):.2f} s"
    )


def time_one_image(board: Path, count: int) -> float:
    """The median seconds to fetch one of a tag's `count` images."""
    with tempfile.TemporaryDirectory() as name:
        logdir = Path(name)
        value = summary("sample", image(np.random.default_rng(0), side=2))
        with (logdir / EVENT_FILE).open("wb") as file:
            file.writelines(record(stamp(step) + value) for step in range(count))
            file.write(scalar_record(LOSS_TAG, count, 1))
        command = shlex.quote(str(board)) + " --port={port} {logdir}"
        with contextlib.closing(Server(command, logdir, timeout=60)) as server:
            server.wait(lambda: server.steps(".", LOSS_TAG), server.started)
            images = server.get("/data/plugin/images/images?run=.&tag=sample")
            route = f"http://127.0.0.1:{server.port}/data/plugin/images/individualImage"

            def fetch(query: str) -> float:
                start = time.perf_counter()
                with urlopen(f"{route}?{query}") as answer:
                    answer.read()
                return time.perf_counter() - start

            chosen = random.Random(0).choices(images, k=101)
            return statistics.median(fetch(one["query"]) for one in chosen)


def time_marking_stale(board: Path) -> None:
    if os.geteuid() == 0:
        raise SystemExit(
            "root can read any folder: time the stale runs as another user"
        )
    with tempfile.TemporaryDirectory() as name:
        logdir = Path(name, "logs")
        for index in range(RUNS):
            (logdir / str(index)).mkdir(parents=True)
            (logdir / str(index) / EVENT_FILE).write_bytes(
                scalar_record(LOSS_TAG, 0, 1)
            )
        command = shlex.quote(str(board)) + " --port={port} {logdir}"
        with contextlib.closing(Server(command, logdir, timeout=60)) as server:

            def are_all(stale: str) -> bool:
                overview = json.dumps(server.get("/api/overview"))
                return overview.count(f'"stale": {stale}') == RUNS

            server.wait(lambda: are_all("false"), server.started)
            logdir.chmod(0)
            seconds = server.wait(lambda: are_all("true"), time.perf_counter())
    print(f"{RUNS:,} runs marked stale in {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    board = parser.parse_args().board
    for name, make in GARBAGE.items():
        small, large = (
            time_skipping_garbage(board, make(), size) for size in (256, 1024)
        )
        print(f"{name}: 256 MB in {small:.2f} s, 1 GB in {large:.2f} s")
    time_appends_beside_a_dataset(board)
    for count in (1000, 500_000):
        print(f"one of {count:,} images: {1000 * time_one_image(board, count):.1f} ms")
    time_marking_stale(board)


if __name__ == "__main__":
    main()
