"""Measures over many batches, as in `tf.metrics`."""

from typing import Any

from ._core import build as _build
from ._core.graph import GraphKeys as _Keys
from ._core.tensor import Tensor
from ._core.variables import Variable as _Variable
from ._ops import arithmetic as _arithmetic
from ._ops import layout as _layout

__all__ = ["accuracy", "mean"]


def mean(values: Any, *, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The mean so far, and the mean after adding this batch. The sums are local variables."""
    with (
        _build.graph_of(values).as_default() as graph,
        graph.name_scope(name or "mean"),
    ):
        total, count = (
            _Variable(0.0, False, [_Keys.LOCAL_VARIABLES], name=key)
            for key in ("total", "count")
        )
        values = _arithmetic.to_float(values)
        added = total.assign_add(_arithmetic.reduce_sum(values))
        counted = count.assign_add(_arithmetic.to_float(_layout.size(values)))
        return (
            _arithmetic.divide(total, _arithmetic.maximum(count, 1), "value"),
            _arithmetic.divide(added, _arithmetic.maximum(counted, 1), "update_op"),
        )


def accuracy(
    labels: Any, predictions: Any, *, name: str | None = None
) -> tuple[Tensor, Tensor]:
    with _build.graph_of(labels, predictions).as_default():
        labels, predictions = map(_build.convert_to_tensor, (labels, predictions))
        if not labels.shape.is_compatible_with(predictions.shape):
            raise ValueError(
                f"Shapes {predictions.shape} and {labels.shape} are incompatible"
            )
        return mean(
            _arithmetic.equal(_arithmetic.cast(predictions, labels.dtype), labels),
            name=name or "accuracy",
        )
