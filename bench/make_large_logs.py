"""Write the workloads of large.py: make_logs.py's records, but made with NumPy."""

import argparse
import json
import struct
from collections.abc import Iterator
from pathlib import Path

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from make_logs import (
    DONE_TAG,
    EPOCH,
    EVENT_FILE,
    LOSS_TAG,
    MANIFEST,
    Shape,
    field,
    record,
    scalar_record,
    stamp,
    varint,
    version_record,
)

SHAPES = {
    "long-x10": Shape(1, 10, 10_000_000),
    "long-x30": Shape(1, 10, 30_000_000),
    "single": Shape(1, 1, 100_000_000),
    "runs": Shape(1_000, 20, 500),
    "runs-x10": Shape(10_000, 20, 500),
    "tags": Shape(4, 5_000, 200),
    "tags-x10": Shape(4, 50_000, 200),
}
BLOCK_POINTS = 1 << 18
# Runs repeat the points of this many others, but have settings of their own.
DISTINCT_RUNS = 97
SETTINGS = 200
Bytes = NDArray[np.uint8]


def checksum_tables(size: int) -> NDArray[np.uint32]:
    """What each byte adds to a CRC, by its distance from the end."""
    crc = google_crc32c.value
    rows = [
        [crc(bytes([byte]) + bytes(at)) ^ crc(bytes(at + 1)) for byte in range(256)]
        for at in range(size)
    ]
    return np.array(rows, np.uint32)


TABLES = checksum_tables(64)


def block(
    tags: list[str], steps: NDArray[np.int64], values: NDArray[np.float32]
) -> bytes:
    """A record for each step and tag. All must be of one length."""
    width = len(varint(int(steps[0])))
    blanks = [bytearray(scalar_record(tag, int(steps[0]), 0)) for tag in tags]
    size = len(blanks[0]) - 16
    for blank in blanks:
        blank[13:21], blank[22 : 22 + width] = bytes(8), bytes(width)
    blank_sums = np.array(
        [google_crc32c.value(bytes(it[12:-4])) for it in blanks], "u4"
    )
    out = np.tile(np.frombuffer(b"".join(blanks), np.uint8), (len(steps), 1))
    out = out.reshape(len(steps), len(tags), -1)
    sums = np.tile(blank_sums, (len(steps), 1))

    def put(at: int, data: Bytes) -> None:
        out[:, :, at : at + data.shape[2]] = data
        added = [
            TABLES[size + 11 - at - i][data[:, :, i]] for i in range(data.shape[2])
        ]
        sums[:] ^= np.bitwise_xor.reduce(added)

    digits = np.stack(
        [steps >> 7 * i & 0x7F | 0x80 * (i + 1 < width) for i in range(width)], 1
    )
    put(13, (EPOCH + steps / 10).view(np.uint8).reshape(-1, 1, 8))
    put(22, digits.astype(np.uint8)[:, None])
    put(size + 8, values.view(np.uint8).reshape(*values.shape, 4))
    masked = (sums >> 15 | sums << 17) + np.uint32(0xA282EAD8)
    out[:, :, -4:] = masked.view(np.uint8).reshape(*masked.shape, 4)
    return out.tobytes()


def points(shape: Shape, tags: list[str], rng: np.random.Generator) -> Iterator[bytes]:
    rate, floor = rng.uniform(3, 9, shape.tags), rng.uniform(0.1, 0.5, shape.tags)
    start = 1
    while start < shape.steps:
        longer = 1 << 7 * len(varint(start))
        end = min(start + max(32, BLOCK_POINTS // shape.tags), longer, shape.steps)
        steps = np.arange(start, end)
        values = 2.5 * np.exp(-rate * steps[:, None] / shape.steps) + floor
        values *= 1 + 0.05 * rng.standard_normal(values.shape, np.float32)
        yield block(tags, steps, values.astype("<f4"))
        start = end
    yield scalar_record(DONE_TAG, shape.steps - 1, 1)


def settings(rng: np.random.Generator) -> bytes:
    """Hyperparameters that all vary: numbers from a grid, random numbers, and texts."""
    entries = b""
    for at, number in enumerate(rng.random(SETTINGS)):
        choice = int(number * (2 + at % 5))
        value = [
            struct.pack("<Bd", 0x11, 2**choice),
            struct.pack("<Bd", 0x11, number),
            field(3, f"choice_{choice}".encode()),
        ][at % 3]
        entries += field(1, field(1, f"model.setting_{at}".encode()) + field(2, value))
    plugin = field(1, field(1, b"hparams") + field(2, field(3, entries)))
    value = field(1, b"_hparams_/session_start_info") + field(9, plugin)
    return record(stamp(0) + field(5, field(1, value)))


def write(name: str, folder: Path, with_settings: bool = False) -> None:
    """Does nothing if the folder is complete."""
    if (folder / MANIFEST).exists():
        return
    shape, rng = SHAPES[name], np.random.default_rng(0)
    tags = [LOSS_TAG] + [f"l{i // 50:03}/{i:05}" for i in range(1, shape.tags)]
    runs = [f"run{i:05}" for i in range(shape.runs)]
    count = DISTINCT_RUNS if shape.runs > DISTINCT_RUNS else 0
    shared = [b"".join(points(shape, tags, rng)) for _ in range(count)]
    for at, run in enumerate(runs):
        (folder / run).mkdir(parents=True, exist_ok=True)
        with (folder / run / EVENT_FILE).open("wb") as out:
            out.write(version_record() + (settings(rng) if with_settings else b""))
            out.writelines([shared[at % count]] if shared else points(shape, tags, rng))
    (folder / MANIFEST).write_text(json.dumps({"names": runs, "tags": tags[:10]}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=SHAPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--settings", action="store_true", help=f"{SETTINGS} for each run"
    )
    args = parser.parse_args()
    write(args.workload, args.folder, args.settings)
