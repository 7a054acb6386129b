"""Cuts a finished training into the logs that a guard would have seen on the way."""

import io
import shutil
import struct
import time
from collections.abc import Iterator
from pathlib import Path

from tensorboard.summary.writer.record_writer import RecordWriter

CUTS = 30
# The parts of a file, each with the share of the training that was over by then.
Parts = list[tuple[float, bytes]]


def events(file: Path) -> Iterator[tuple[float, bytes]]:
    """Each event's wall time, which is its first field, and its other fields."""
    with file.open("rb") as log:
        while header := log.read(12):
            event = log.read(struct.unpack_from("<Q", header)[0] + 4)[:-4]
            yield struct.unpack_from("<d", event, 1)[0], event[9:]


def record(wall_time: float, fields: bytes) -> bytes:
    out = io.BytesIO()
    RecordWriter(out).write(struct.pack("<Bd", 0x09, wall_time) + fields)
    return out.getvalue()


def parts(training: Path) -> dict[Path, Parts]:
    """The logs, with their times moved so that the training begins now."""
    logs = {file: list(events(file)) for file in training.rglob("*tfevents*")}
    times = sorted(wall_time for log in logs.values() for wall_time, _ in log)
    shares = {wall_time: (at + 1) / len(times) for at, wall_time in enumerate(times)}
    now = time.time()
    found = {
        file: [(shares[at], record(now + at - times[0], fields)) for at, fields in log]
        for file, log in logs.items()
    }
    for file in training.rglob("*.csv"):
        rows = file.read_bytes().splitlines(keepends=True)
        found[file] = [(at / len(rows), row) for at, row in enumerate(rows)]
    return found


def write_prefixes(training: Path, logdir: Path) -> None:
    """Writes a live run for each cut. The cuts are closer together at the start."""
    logs = parts(training)
    for cut in range(1, CUTS + 1):
        folder, end = logdir / f"cut{cut:02}", (cut / CUTS) ** 1.5
        shutil.copytree(training, folder, copy_function=shutil.copyfile)
        for file, log in logs.items():
            kept = b"".join(part for share, part in log if share <= end)
            (folder / file.relative_to(training)).write_bytes(kept)
