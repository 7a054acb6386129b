"""Activations, convolutions, pooling and losses, as in `tf.nn`. Images are NHWC."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ._core import build as _build
from ._core.tensor import Tensor
from ._ops import arithmetic as _arithmetic
from ._ops import layout as _layout
from ._ops.arithmetic import sigmoid, tanh

__all__ = [
    "avg_pool",
    "batch_normalization",
    "bias_add",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "dropout",
    "elu",
    "embedding_lookup",
    "gelu",
    "in_top_k",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "log_softmax",
    "max_pool",
    "moments",
    "relu",
    "relu6",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2",
    "softplus",
    "softsign",
    "sparse_softmax_cross_entropy_with_logits",
    "tanh",
    "top_k",
    "xw_plus_b",
    "zero_fraction",
]


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


def relu(features: Any, name: str | None = None) -> Tensor:
    return _build.apply("Relu", [features], name)


def relu6(features: Any, name: str | None = None) -> Tensor:
    return _build.call("Relu6", [features], name)


def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Tensor:
    return _build.apply("LeakyRelu", [features], name, alpha=float(alpha))


def elu(features: Any, name: str | None = None) -> Tensor:
    return _build.call("Elu", [features], name)


def gelu(features: Any, *, name: str | None = None) -> Tensor:
    return _build.call("Gelu", [features], name)


def softplus(features: Any, name: str | None = None) -> Tensor:
    return _build.apply("Softplus", [features], name)


def softsign(features: Any, name: str | None = None) -> Tensor:
    return _build.call("Softsign", [features], name)


def _along(op: str, logits: Any, axis: int, name: str | None) -> Tensor:
    """The op works along the last axis, so another axis changes places with that."""
    if axis == -1:
        return _build.apply(op, [logits], name)
    logits = _build.convert_to_tensor(logits)
    order = list(range(len(logits.shape)))
    order[axis], order[-1] = order[-1], order[axis]
    if order == sorted(order):
        return _build.apply(op, [logits], name)
    return _layout.transpose(
        _build.apply(op, [_layout.transpose(logits, order)], None),
        order,
        name or "transpose",
    )


def softmax(
    logits: Any, axis: int | None = None, name: str | None = None, dim: int = -1
) -> Tensor:
    return _along("Softmax", logits, _build.either(axis, dim), name)


def log_softmax(
    logits: Any, axis: int | None = None, name: str | None = None, dim: int = -1
) -> Tensor:
    return _along("LogSoftmax", logits, _build.either(axis, dim), name)


def bias_add(value: Any, bias: Any, *, name: str | None = None) -> Tensor:
    return _build.apply("BiasAdd", [value, bias], name)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    with _build.graph_of(x, weights).name_scope(name or "xw_plus_b") as scope:
        return bias_add(_arithmetic.matmul(x, weights), biases, name=scope)


def dropout(
    x: Any,
    keep_prob: Any = None,
    *,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout takes either `rate` or `keep_prob`.")
    return _build.call(
        "dropout",
        [x, 1.0 - keep_prob if rate is None else rate, *_build.optional(seed)],
        name,
    )


def _padding(padding: str) -> str:
    if padding not in ("SAME", "VALID"):
        raise ValueError(f'padding must be "SAME" or "VALID", not {padding!r}.')
    return padding


def _window(sizes: int | Sequence[int]) -> list[int]:
    """One size, or a height and a width, or all four axes."""
    sizes = [sizes] if isinstance(sizes, int) else list(sizes)
    return [1, sizes[0], sizes[-1], 1] if len(sizes) <= 2 else sizes


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = 1,
    padding: str = "VALID",
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    *,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    inputs = [input, _build.either(filter, filters)]
    return _build.apply(
        "Conv2D",
        inputs,
        name,
        strides=_window(strides),
        padding=_padding(padding),
        data_format=data_format,
    )


def conv2d_transpose(
    value: Any,
    filter: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    *,
    name: str | None = None,
) -> Tensor:
    inputs = [_build.integers(output_shape), filter, value]
    return _build.apply(
        "Conv2DBackpropInput",
        inputs,
        name or "conv2d_transpose",
        strides=_window(strides),
        padding=_padding(padding),
    )


def conv1d(
    value: Any, filters: Any, stride: int, padding: str, *, name: str | None = None
) -> Tensor:
    return _build.call(
        "conv1d", [value, filters, stride, _padding(padding) == "SAME"], name
    )


def max_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    window = {"ksize": _window(ksize), "strides": _window(strides)}
    return _build.apply(
        "MaxPool",
        [value],
        name,
        **window,
        padding=_padding(padding),
        data_format=data_format,
    )


def avg_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    window = {"ksize": _window(ksize), "strides": _window(strides)}
    return _build.apply(
        "AvgPool",
        [value],
        name,
        **window,
        padding=_padding(padding),
        data_format=data_format,
    )


def embedding_lookup(params: Any, ids: Any, *, name: str | None = None) -> Tensor:
    with _build.graph_of(params, ids).name_scope(name or "embedding_lookup") as scope:
        return _layout.identity(_layout.gather(params, ids, name=scope))


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, *, name: str | None = None
) -> Tensor:
    return _build.call(
        "softmax_cross_entropy",
        [logits, labels],
        name or "softmax_cross_entropy_with_logits",
    )


def softmax_cross_entropy_with_logits(
    *, labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    """No gradient reaches the labels."""
    with _build.graph_of(labels, logits).name_scope(
        name or "softmax_cross_entropy_with_logits_sg"
    ) as scope:
        labels = (
            _layout.stop_gradient(labels, "labels_stop_gradient")
            if isinstance(labels, Tensor)
            else labels
        )
        return softmax_cross_entropy_with_logits_v2(labels, logits, name=scope)


def sparse_softmax_cross_entropy_with_logits(
    *, labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    with _build.graph_of(labels, logits).name_scope(
        name or "SparseSoftmaxCrossEntropyWithLogits"
    ):
        return _build.call("sparse_softmax_cross_entropy", [logits, labels], name)


def sigmoid_cross_entropy_with_logits(
    *, labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    return _build.call("logistic_loss", [logits, labels], name)


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    return _build.call("L2Loss", [t], name)


def l2_normalize(
    x: Any,
    axis: Any = None,
    epsilon: float = 1e-12,
    name: str | None = None,
    dim: Any = None,
) -> Tensor:
    return _build.call(
        "l2_normalize",
        [x, _arithmetic.axes_of(x, _build.either(axis, dim)), epsilon],
        name,
    )


def moments(
    x: Any,
    axes: Any,
    *,
    name: str | None = None,
    keep_dims: bool = False,
    keepdims: bool = False,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance."""
    with _build.graph_of(x).name_scope(name or "moments"):
        mean = _arithmetic.reduce_mean(x, axes, True, "mean")
        variance = _build.call("variance", [x, _build.integers(axes), True], None)
        if keep_dims or keepdims:
            return mean, variance
        return _layout.squeeze(mean, axes), _layout.squeeze(variance, axes)


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    return _build.call("zero_fraction", [value], name)


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: float,
    name: str | None = None,
) -> Tensor:
    return _build.call(
        "batchnorm",
        [
            x,
            mean,
            variance,
            _build.either(offset, 0),
            _build.either(scale, 1),
            variance_epsilon,
        ],
        name,
    )


def top_k(
    input: Any, k: Any = 1, sorted: bool = True, name: str | None = None
) -> TopKV2:
    return TopKV2(*_build.add_node("TopKV2", [input, k], name).outputs)


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    return _build.call("in_top_k", [predictions, targets, k], name)
