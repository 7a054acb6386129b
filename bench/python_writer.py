"""CPU time per call of Scopeboard's `SummaryWriter` and of PyTorch's.

The time is that of the whole process, from the first call until the file is closed, so
it includes each writer's background thread.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

# Idle threads of a pool spin, which would count as the writer's time.
os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import scopeboard
import torch
from torch.utils import tensorboard

ROUNDS = 5
SECONDS_PER_ROUND = 0.25

Log = Callable[[Any, int], None]


def scalars(value: Any) -> Log:
    def log(writer: Any, count: int) -> None:
        for step in range(count):
            writer.add_scalar("train/loss", value, step)

    return log


def calls(method: str, value: Any, **options: Any) -> Log:
    def log(writer: Any, count: int) -> None:
        for step in range(count):
            getattr(writer, method)("tag", value, step, **options)

    return log


def seconds_per_call(kind: type, log: Log, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        writer = kind(folder)
        start = time.process_time()
        log(writer, count)
        writer.close()
        return (time.process_time() - start) / count


def calls_per_round(kind: type, log: Log) -> int:
    count = 2
    while (
        seconds := seconds_per_call(kind, log, count)
    ) * count < SECONDS_PER_ROUND / 8:
        count *= 4
    return max(2, int(SECONDS_PER_ROUND / seconds))


def main() -> None:
    torch.manual_seed(0)
    weights = torch.randn(1000, 1000)
    cases = {
        "A Python float": scalars(0.25),
        "A NumPy `float32`": scalars(np.float32(0.25)),
        "A tensor of one element, with gradients": scalars(
            torch.ones(2, requires_grad=True).sum()
        ),
        "`add_scalars` with two keys": calls("add_scalars", {"a": 1.0, "b": 2.0}),
        "A histogram of a million `float32`": calls("add_histogram", weights),
        "The same, of `float64`": calls("add_histogram", weights.double()),
        "The same, after a ReLU": calls("add_histogram", weights.relu()),
        "The same, with `bins=64`": calls("add_histogram", weights, bins=64),
        "A histogram of 1,000 values": calls("add_histogram", weights[0]),
        "An RGB image of 224 × 224": calls("add_image", torch.rand(3, 224, 224)),
    }
    print("| Call | PyTorch | Scopeboard | Ratio |\n| --- | --- | --- | --- |")
    for name, log in cases.items():
        kinds = [tensorboard.SummaryWriter, scopeboard.SummaryWriter]
        counts = {kind: calls_per_round(kind, log) for kind in kinds}
        rounds = [
            [seconds_per_call(kind, log, count) for kind, count in counts.items()]
            for _ in range(ROUNDS)
        ]
        theirs, ours = (
            1e6 * statistics.median(times) for times in zip(*rounds, strict=True)
        )
        print(
            f"| {name} | {theirs:,.1f} µs | {ours:,.2f} µs | {theirs / ours:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
