"""Precision-recall curves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import _native
from ..arguments import as_int
from ..arrays import as_array

# PyTorch's writer has this limit, which sets where the thresholds are.
_MAX_THRESHOLDS = 127


def curve(
    tag: str, labels: object, predictions: object, thresholds: object, weights: object
) -> bytes:
    count = min(as_int(thresholds, "num_thresholds", 1), _MAX_THRESHOLDS)
    truth = as_array(labels, "labels").astype(np.float64)
    scores = as_array(predictions, "predictions")
    if truth.size != scores.size:
        raise ValueError(f"{truth.size} labels for {scores.size} predictions")
    weight = as_array(1.0 if weights is None else weights, "weights")
    if weight.size != truth.size:
        weight = np.broadcast_to(weight, truth.shape)

    with np.errstate(all="ignore"):
        # The highest threshold that each score reaches. One out of range is left out.
        reached = np.floor(scores.ravel() * float(count - 1))
        kept = (reached >= 0) & (reached < count)
        buckets = reached[kept].astype(np.intp)
        true, false = (
            np.bincount(buckets, (share * weight.ravel())[kept], count)[::-1].cumsum()[
                ::-1
            ]
            for share in (truth.ravel(), 1 - truth.ravel())
        )
        precision = true / np.maximum(true + false, 1e-7)
        recall = true / np.maximum(true[0], 1e-7)
        return raw(
            tag, [true, false, false[0] - false, true[0] - true, precision, recall]
        )


def raw(tag: str, rows: Sequence[object]) -> bytes:
    arrays = [as_array(row, "each row") for row in rows]
    shapes = [array.shape for array in arrays]
    if len(set(shapes)) > 1 or arrays[0].ndim != 1 or not arrays[0].size:
        raise ValueError(f"the six rows must be vectors of one length, not {shapes}")
    return _native.encode_pr_curve(tag, np.concatenate(arrays, dtype=float).tolist())
