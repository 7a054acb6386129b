"""Placeholders, filled tensors and random tensors."""

import math
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.build import (
    apply,
    call,
    constant,
    convert_to_tensor,
    either,
    graph_of,
    integers,
    optional,
)
from .._core.shapes import TensorShape
from .._core.sparse import SparseTensor
from .._core.tensor import SymbolicTensorError, Tensor

# A larger tensor is filled at run time, so that the graph does not store its elements.
_MAX_CONSTANT_ELEMENTS = 1000


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    return apply(
        "Placeholder", [], name, dtype=dtypes.as_dtype(dtype), shape=TensorShape(shape)
    )


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    return apply("PlaceholderWithDefault", [input], name, shape=TensorShape(shape))


def sparse_placeholder(
    dtype: Any, shape: Any = None, name: str | None = None
) -> SparseTensor:
    rank, prefix = TensorShape(shape).ndims, f"{name}/" if name else ""
    if TensorShape(shape).is_fully_defined():
        dense_shape = placeholder_with_default(
            np.array(shape, np.int64), [rank], name and prefix + "shape"
        )
    else:
        dense_shape = placeholder(dtypes.int64, [rank], name and prefix + "shape")
    values = placeholder(dtype, [None], name and prefix + "values")
    return SparseTensor(
        placeholder(dtypes.int64, [None, rank], name and prefix + "indices"),
        values,
        dense_shape,
    )


def fill(dims: Any, value: Any, name: str | None = None) -> Tensor:
    return apply("Fill", [integers(dims), value], name)


def _filled(shape: Any, dtype: Any, number: int, name: str) -> Tensor:
    dtype, shape = (
        dtypes.as_dtype(dtype),
        integers([shape] if isinstance(shape, int) else shape),
    )
    value = {"bool": bool(number), "string": ""}.get(dtype.name, number)
    if isinstance(shape, float):
        raise TypeError(f"A shape is a list of integers, not {shape}.")
    try:
        if math.prod(map(int, np.asarray(shape))) < _MAX_CONSTANT_ELEMENTS:
            return constant(np.full(shape, value), dtype, name=name)
    except SymbolicTensorError:
        pass
    graph = graph_of(shape)
    with graph.as_default(), graph.name_scope(name) as scope:
        return fill(
            convert_to_tensor(shape, name="shape_as_tensor"),
            constant(value, dtype),
            scope,
        )


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    return _filled(shape, dtype, 0, name or "zeros")


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    return _filled(shape, dtype, 1, name or "ones")


def _filled_like(tensor: Any, dtype: Any, number: int, name: str) -> Tensor:
    graph = graph_of(tensor)
    with graph.as_default(), graph.name_scope(name) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        shape = (
            tensor.shape
            if tensor.shape.is_fully_defined()
            else call("Shape", [tensor], None)
        )
        return _filled(shape, either(dtype, tensor.dtype), number, scope)


def zeros_like(tensor: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return _filled_like(tensor, dtype, 0, name or "zeros_like")


def ones_like(tensor: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return _filled_like(tensor, dtype, 1, name or "ones_like")


def range(
    start: Any,
    limit: Any = None,
    delta: Any = 1,
    dtype: Any = None,
    name: str = "range",
) -> Tensor:
    bounds = [0, start, delta] if limit is None else [start, limit, delta]
    if dtype is not None:
        numpy_type = dtypes.as_dtype(dtype).as_numpy_dtype
        bounds = [
            apply("Cast", [x], None, DstT=dtypes.as_dtype(dtype))
            if isinstance(x, Tensor)
            else numpy_type(x)
            for x in bounds
        ]
    return call("range", bounds, name)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    return call(
        "linspace",
        [np.float64(start) if isinstance(start, int) else start, stop, num],
        name,
    )


def eye(
    num_rows: Any,
    num_columns: Any = None,
    *,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    return call(
        "eye",
        [
            dtypes.as_dtype(dtype).as_numpy_dtype(1),
            num_rows,
            either(num_columns, num_rows),
        ],
        name,
    )


def _random(
    function: str,
    shape: Any,
    parameters: list[Any],
    dtype: Any,
    seed: int | None,
    name: str | None,
) -> Tensor:
    """The dtype is that of the parameters."""
    dtype = dtypes.as_dtype(dtype)
    if dtype.is_floating == (function == "random_integers"):
        raise TypeError(f"{function} cannot give {dtype.name}")
    typed = [
        convert_to_tensor(x, dtype)
        if isinstance(x, Tensor)
        else np.asarray(x, dtype.as_numpy_dtype)
        for x in parameters
    ]
    return call(function, [integers(shape), *typed, *optional(seed)], name)


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    if not dtypes.as_dtype(dtype).is_integer:
        return _random(
            "random_uniform", shape, [minval, either(maxval, 1)], dtype, seed, name
        )
    if maxval is None:
        raise ValueError(f"Must specify maxval for integer dtype {dtype!r}")
    return _random(
        "random_integers",
        shape,
        [minval, maxval],
        dtype,
        seed,
        name or "random_uniform",
    )


def random_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    return _random("random_normal", shape, [mean, stddev], dtype, seed, name)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    return _random("truncated_normal", shape, [mean, stddev], dtype, seed, name)


def multinomial(
    logits: Any, num_samples: Any, seed: int | None = None, name: str | None = None
) -> Tensor:
    with graph_of(logits).name_scope(name or "multinomial"):
        return call("Multinomial", [logits, num_samples, *optional(seed)], None)
