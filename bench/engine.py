"""Steps per second of TensorFlow, PyTorch and the engine, on two threads each.

TensorFlow runs a prepared callable, which avoids most of Python's overhead.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

THREADS = 2
WINDOW_SECONDS = 1
WINDOWS = 5


def labelled(*shape: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.RandomState(0)
    return rng.rand(*shape).astype("float32"), rng.randint(10, size=shape[0])


TEXT = np.random.RandomState(0).randint(65, size=(16, 64)), labelled(16 * 64)[1]
BATCHES = {
    "linear": (np.float32([1, 2, 3]), np.float32([3, 6, 15])),
    "mlp": labelled(128, 784),
    "cnn": labelled(64, 28, 28, 1),
    "transformer": TEXT,
    "transformer-evaluation": TEXT,
}


def rate(step: Callable[[], object]) -> float:
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < WINDOW_SECONDS:
        step()
        count += 1
    return count / elapsed


def tensorflow_rate(folder: Path, model: str) -> float:
    config = tf.ConfigProto(
        intra_op_parallelism_threads=THREADS, inter_op_parallelism_threads=THREADS
    )
    name, _, evaluation = model.partition("-")
    graph_def = tf.GraphDef.FromString((folder / f"{name}.pb").read_bytes())
    x, y = BATCHES[model]
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        fetch, target = (["loss:0"], []) if evaluation else ([], ["train"])
        options = CallableOptions(feed=["x:0", "y:0"], fetch=fetch, target=target)
        train, rates = session._make_callable_from_options(options), []
        for _ in range(1 + WINDOWS):
            # A long fit to one batch reaches subnormal numbers, which are slow.
            session.run("init")
            rates.append(rate(lambda: train(x, y)))
    return statistics.median(rates[1:])


def torch_rate(python: str, model: str) -> float:
    """In a process of its own, so that the two libraries' threads never meet."""
    if model == "linear":
        return float("nan")
    script = Path(__file__).with_name("engine_torch.py")
    return float(subprocess.check_output([python, script, model]).split()[1])


def engine_rate(program: Path, folder: Path, model: str) -> float:
    return float(subprocess.check_output([program, folder, model]).split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the example `speed`")
    parser.add_argument("folder", type=Path, help="the graphs")
    parser.add_argument("models", nargs="*", default=list(BATCHES))
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--torch", default=sys.executable, help="a Python with PyTorch")
    args = parser.parse_intermixed_args()
    tf.logging.set_verbosity(tf.logging.ERROR)
    tf.disable_v2_behavior()
    print(f"{'steps/s':24}{'TensorFlow':>12}{'PyTorch':>12}{'engine':>12}  ratios")
    for model in args.models:
        rounds = [
            (
                tensorflow_rate(args.folder, model),
                torch_rate(args.torch, model),
                engine_rate(args.program, args.folder, model),
            )
            for _ in range(args.rounds)
        ]
        tensorflow, torch, engine = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{model:24}{tensorflow:12.1f}{torch:12.1f}{engine:12.1f}"
            f"{engine / tensorflow:8.2f}{engine / torch:6.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
