"""Layers, as in `tf.layers`. Each one with weights is a variable scope."""

import math
from collections.abc import Callable
from typing import Any

from . import nn as _nn
from ._core.build import call as _call
from ._core.build import convert_to_tensor as _convert
from ._core.graph import GraphKeys as _Keys
from ._core.sharing import get_variable as _get_variable
from ._core.sharing import variable_scope as _variable_scope
from ._core.tensor import Tensor
from ._ops import flow as _flow
from ._ops import layout as _layout
from ._ops.arithmetic import matmul as _matmul
from ._ops.initializers import ones_initializer as _ones
from ._ops.initializers import zeros_initializer as _zeros

__all__ = [
    "average_pooling2d",
    "batch_normalization",
    "conv2d",
    "dense",
    "dropout",
    "flatten",
    "max_pooling2d",
]

_Activation = Callable[[Tensor], Tensor] | None


def _channels(inputs: Tensor) -> int:
    if inputs.shape[-1].value is None:
        raise ValueError(
            f"The last dimension of a layer's inputs must be defined, but the shape is {inputs.shape}."
        )
    return int(inputs.shape[-1])


def _finished(
    x: Tensor,
    use_bias: bool,
    initializer: Any,
    trainable: bool,
    activation: _Activation,
) -> Tensor:
    if use_bias:
        x = _nn.bias_add(
            x,
            _get_variable(
                "bias", [_channels(x)], x.dtype, initializer, trainable=trainable
            ),
        )
    return x if activation is None else activation(x)


def dense(
    inputs: Any,
    units: int,
    activation: _Activation = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _zeros,
    kernel_regularizer: Any = None,
    *,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    x = _convert(inputs)
    with x.graph.as_default(), _variable_scope(name, "dense", reuse=reuse):
        kernel = _get_variable(
            "kernel",
            [_channels(x), units],
            x.dtype,
            kernel_initializer,
            kernel_regularizer,
            trainable,
        )
        return _finished(
            _matmul(x, kernel), use_bias, bias_initializer, trainable, activation
        )


def conv2d(
    inputs: Any,
    filters: int,
    kernel_size: Any,
    strides: Any = 1,
    padding: str = "valid",
    *,
    activation: _Activation = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _zeros,
    kernel_regularizer: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    x = _convert(inputs)
    with x.graph.as_default(), _variable_scope(name, "conv2d", reuse=reuse):
        shape = [*_nn._window(kernel_size)[1:3], _channels(x), filters]
        kernel = _get_variable(
            "kernel", shape, x.dtype, kernel_initializer, kernel_regularizer, trainable
        )
        return _finished(
            _nn.conv2d(x, kernel, strides, padding.upper()),
            use_bias,
            bias_initializer,
            trainable,
            activation,
        )


def max_pooling2d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    *,
    name: str | None = None,
) -> Tensor:
    x = _convert(inputs)
    with x.graph.name_scope(name or "max_pooling2d"):
        return _nn.max_pool(x, pool_size, strides, padding.upper())


def average_pooling2d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    *,
    name: str | None = None,
) -> Tensor:
    x = _convert(inputs)
    with x.graph.name_scope(name or "average_pooling2d"):
        return _nn.avg_pool(x, pool_size, strides, padding.upper())


def flatten(inputs: Any, name: str | None = None) -> Tensor:
    """Every size but the first must be known."""
    x = _convert(inputs)
    with x.graph.name_scope(name or "flatten"):
        return _layout.reshape(x, [-1, math.prod(map(int, x.shape[1:]))])


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    *,
    seed: int | None = None,
    training: Any = False,
    name: str | None = None,
) -> Tensor:
    x = _convert(inputs)
    with x.graph.name_scope(name or "dropout"):
        if not isinstance(training, Tensor):
            return (
                _nn.dropout(x, rate=rate, seed=seed)
                if training
                else _layout.identity(x)
            )
        result: Tensor = _flow.cond(
            training, lambda: _nn.dropout(x, rate=rate, seed=seed), lambda: x
        )
        result.set_shape(x.shape)
        return result


def batch_normalization(
    inputs: Any,
    *,
    momentum: float = 0.99,
    epsilon: float = 1e-3,
    training: Any = False,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """Over all axes but the last. The moving averages change when the ops in `UPDATE_OPS` run."""
    x = _convert(inputs)
    with (
        x.graph.as_default(),
        _variable_scope(name, "batch_normalization", reuse=reuse),
    ):
        starts = {
            "gamma": _ones,
            "beta": _zeros,
            "moving_mean": _zeros,
            "moving_variance": _ones,
        }
        gamma, beta, *averages = (
            _get_variable(
                key, [_channels(x)], x.dtype, start, trainable="moving" not in key
            )
            for key, start in starts.items()
        )
        moments: Any = averages
        if training is not False:
            own = _nn.moments(x, list(range(len(x.shape) - 1)))
            # The mean of an empty batch is NaN, which would stay in the averages.
            uses_batch = (_layout.size(x) > 0) & training
            moments = _flow.cond(uses_batch, lambda: own, lambda: averages)
            for average, value in zip(averages, moments, strict=True):
                x.graph.add_to_collection(
                    _Keys.UPDATE_OPS,
                    _call("AssignMovingAvg", [average, value, momentum], None),
                )
        return _nn.batch_normalization(x, moments[0], moments[1], beta, gamma, epsilon)
