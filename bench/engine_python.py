"""Steps per second of a small training from Python, in TensorFlow and the engine.

    python/develop --release
    PYTHONPATH=python python bench/engine_python.py

The Python needs `tensorflow-cpu`. Both run the same program, through `session.run`.
"""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow.compat.v1 as tensorflow
from scopeboard import engine

ROUNDS = 5


def line(tf: Any) -> tuple[Any, dict[Any, Any]]:
    x, y = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    loss = tf.reduce_sum(tf.square(tf.Variable([0.3]) * x + tf.Variable([-0.3]) - y))
    train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
    return [train, loss], {x: [1, 2, 3, 4], y: [0, -1, -2, -3]}


def perceptron(tf: Any) -> tuple[Any, dict[Any, Any]]:
    """20-32-3 with ReLU, batch 32, Adam."""
    x, y = tf.placeholder(tf.float32, [None, 20]), tf.placeholder(tf.int64, [None])
    hidden = tf.nn.relu(x @ tf.get_variable("w", [20, 32]) + tf.get_variable("b", [32]))
    logits = hidden @ tf.get_variable("out", [32, 3])
    loss = tf.reduce_mean(
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits)
    )
    rng = np.random.RandomState(0)
    return [tf.train.AdamOptimizer(1e-5).minimize(loss), loss], {
        x: rng.rand(32, 20),
        y: rng.randint(3, size=32),
    }


def rate(tf: Any, model: Callable[[Any], tuple[Any, dict[Any, Any]]]) -> float:
    with tf.Graph().as_default(), tf.Session() as session:
        fetches, feeds = model(tf)
        session.run(tf.global_variables_initializer())
        session.run(fetches, feeds)
        start, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < 1:
            session.run(fetches, feeds)
            count += 1
    return count / elapsed


def main() -> None:
    tensorflow.logging.set_verbosity(tensorflow.logging.ERROR)
    tensorflow.disable_v2_behavior()
    print(f"{'steps/s':12}{'TensorFlow':>12}{'engine':>12}   ratio")
    for model in (line, perceptron):
        rounds = [(rate(tensorflow, model), rate(engine, model)) for _ in range(ROUNDS)]
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        print(f"{model.__name__:12}{theirs:12.0f}{ours:12.0f}{ours / theirs:8.1f}")


if __name__ == "__main__":
    main()
