"""Mean losses, as in `tf.losses`. Each is added to the collection of losses."""

from collections.abc import Callable
from typing import Any

from . import nn as _nn
from ._core import build as _build
from ._core.graph import GraphKeys as _Keys
from ._core.graph import get_collection as _collection
from ._core.tensor import Tensor
from ._ops import arithmetic as _arithmetic

__all__ = [
    "absolute_difference",
    "get_regularization_loss",
    "get_total_loss",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]


def _mean(
    name: str,
    labels: Any,
    outputs: Any,
    weights: Any,
    losses: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    """The weighted sum, over the number of weights that are not 0."""
    graph = _build.graph_of(labels, outputs)
    with graph.as_default(), graph.name_scope(name):
        labels, outputs = (
            _build.convert_to_tensor(labels),
            _build.convert_to_tensor(outputs),
        )
        loss = _build.call("weighted_loss", [losses(labels, outputs), weights], "value")
    graph.add_to_collection(_Keys.LOSSES, loss)
    return loss


def _like(labels: Tensor, outputs: Tensor) -> Tensor:
    if not labels.shape.is_compatible_with(outputs.shape):
        raise ValueError(f"Shapes {outputs.shape} and {labels.shape} are incompatible")
    return _arithmetic.cast(labels, outputs.dtype)


def mean_squared_error(
    labels: Any, predictions: Any, weights: Any = 1.0, scope: str | None = None
) -> Tensor:
    return _mean(
        scope or "mean_squared_error",
        labels,
        predictions,
        weights,
        lambda y, x: _arithmetic.squared_difference(x, _like(y, x)),
    )


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    *,
    scope: str | None = None,
) -> Tensor:
    def losses(y: Tensor, x: Tensor) -> Tensor:
        return _nn.sigmoid_cross_entropy_with_logits(labels=_like(y, x), logits=x)

    return _mean(
        scope or "sigmoid_cross_entropy_loss",
        multi_class_labels,
        logits,
        weights,
        losses,
    )


def softmax_cross_entropy(
    onehot_labels: Any, logits: Any, weights: Any = 1.0, *, scope: str | None = None
) -> Tensor:
    def losses(y: Tensor, x: Tensor) -> Tensor:
        return _nn.softmax_cross_entropy_with_logits(labels=_like(y, x), logits=x)

    return _mean(
        scope or "softmax_cross_entropy_loss", onehot_labels, logits, weights, losses
    )


def sparse_softmax_cross_entropy(
    labels: Any, logits: Any, weights: Any = 1.0, scope: str | None = None
) -> Tensor:
    def losses(y: Tensor, x: Tensor) -> Tensor:
        return _nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=x)

    return _mean(
        scope or "sparse_softmax_cross_entropy_loss", labels, logits, weights, losses
    )


def absolute_difference(
    labels: Any, predictions: Any, weights: Any = 1.0, scope: str | None = None
) -> Tensor:
    return _mean(
        scope or "absolute_difference",
        labels,
        predictions,
        weights,
        lambda y, x: abs(x - _like(y, x)),
    )


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Tensor:
    losses = _collection(_Keys.REGULARIZATION_LOSSES, scope)
    return _arithmetic.add_n(losses, name) if losses else _build.constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss"
) -> Tensor:
    penalties = (
        _collection(_Keys.REGULARIZATION_LOSSES) if add_regularization_losses else []
    )
    return _arithmetic.add_n(_collection(_Keys.LOSSES) + penalties, name)
