"""Train healthy models with noisy logs: tiny batches, few points, long tails."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from make_logs import EVENT_FILE, scalar_record, version_record

FEATURES = 20
HELD_OUT = 500

Floats = NDArray[np.float64]


def train(seed: int) -> Iterator[bytes]:
    """Linear or logistic regression. New data at each step prevents overfitting."""
    rng = np.random.default_rng(seed)
    classifies = rng.random() < 0.5
    batch = int(rng.choice([1, 2, 4, 8, 16, 32, 128]))
    points = int(np.exp(rng.uniform(np.log(6), np.log(3000))))
    log_every = int(rng.choice([1, 5, 20] if points < 300 else [1, 2]))
    validate_every = max(1, points // int(rng.choice([5, 10, 40]))) * log_every
    noise = np.exp(rng.uniform(np.log(0.02), 0))
    # Well below the rate at which a batch of this size becomes unstable.
    rate = (
        rng.uniform(0.02, 0.4) * batch / (batch + FEATURES) * (4 if classifies else 1)
    )
    truth, weights = rng.normal(0, 0.4, FEATURES), rng.normal(0, 0.1, FEATURES)

    def draw(count: int) -> tuple[Floats, Floats]:
        x = rng.normal(size=(count, FEATURES))
        y = x @ truth + noise * rng.standard_t(8, count)
        return x, np.sign(y) if classifies else y

    def evaluate(x: Floats, y: Floats) -> tuple[float, Floats]:
        guess = x @ weights
        if classifies:
            losses = np.logaddexp(0, -y * guess)
            slopes = y * np.expm1(-losses)
        else:
            losses, slopes = (guess - y) ** 2 / 2, guess - y
        return float(losses.mean()), x.T @ slopes / len(y)

    held_out = draw(HELD_OUT)
    yield version_record()
    for step in range(points * log_every):
        loss, gradient = evaluate(*draw(batch))
        if step % log_every == 0:
            yield scalar_record("train/loss", step, loss)
            yield scalar_record("grad_norm", step, float(np.linalg.norm(gradient)))
        if step % validate_every == 0:
            yield scalar_record("val/loss", step, evaluate(*held_out)[0])
        weights -= rate * gradient


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logdir", type=Path)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, help="the seed after the last")
    args = parser.parse_args()
    for seed in range(args.first, args.end):
        folder = args.logdir / str(seed)
        folder.mkdir(parents=True)
        (folder / EVENT_FILE).write_bytes(b"".join(train(seed)))


if __name__ == "__main__":
    main()
