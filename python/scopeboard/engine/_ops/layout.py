"""Ops that describe, rearrange and look up values of any dtype."""

import builtins
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._core import dtypes
from .._core.build import (
    add_node,
    apply,
    call,
    convert_to_tensor,
    either,
    graph_of,
    integers,
)
from .._core.sparse import SparseTensor
from .._core.tensor import Tensor
from .arithmetic import cast, reduce_max


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


def identity(input: Any, name: str | None = None) -> Tensor:
    return apply("Identity", [input], name)


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    return apply("StopGradient", [input], name)


def _query(op: str, input: Any, name: str | None, out_type: Any) -> Tensor:
    """The engine's function gives a constant if the shape is known."""
    if out_type == dtypes.int32:
        return call(op, [input], name)
    return apply(op, [input], name, out_type=dtypes.as_dtype(out_type))


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    return _query("Shape", input, name, out_type)


def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    return _query("Size", input, name, out_type)


def rank(input: Any, name: str | None = None) -> Tensor:
    return call("Rank", [input], name)


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    return apply("Reshape", [tensor, integers(shape)], name)


def expand_dims(
    input: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    return apply("ExpandDims", [input, either(axis, dim)], name)


def squeeze(
    input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = ()
) -> Tensor:
    axes = either(axis, squeeze_dims)
    return apply(
        "Squeeze",
        [input],
        name,
        squeeze_dims=list(axes) if isinstance(axes, Iterable) else [axes],
    )


def transpose(a: Any, perm: Any = None, name: str = "transpose") -> Tensor:
    return (
        call("transpose", [a], name)
        if perm is None
        else apply("Transpose", [a, integers(perm)], name)
    )


def concat(values: Any, axis: Any, name: str = "concat") -> Tensor:
    if isinstance(axis, list | tuple):
        raise ValueError(  # noqa: TRY004
            "The order is tf.concat(values, axis), and the axis is one integer."
        )
    parts = list(values) if isinstance(values, list | tuple) else [values]
    return (
        identity(parts[0], name)
        if len(parts) == 1
        else apply("ConcatV2", [*parts, axis], name)
    )


def stack(values: Any, axis: int = 0, name: str = "stack") -> Tensor:
    return (
        convert_to_tensor(values, name=name)
        if axis == 0
        else apply("Pack", list(values), name, axis=axis)
    )


def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str = "unstack"
) -> list[Tensor]:
    value = convert_to_tensor(value)
    count = either(num, value.shape[axis].value)
    if count is None:
        raise ValueError(f"Cannot infer argument `num` from shape {value.shape}")
    return list(add_node("Unpack", [value], name, num=count, axis=axis).outputs)


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, *, name: str = "split"
) -> list[Tensor]:
    """Into a number of equal parts, or into parts of the listed sizes."""
    if not isinstance(num_or_size_splits, Iterable):
        return list(
            add_node(
                "Split", [axis, value], name, num_split=int(num_or_size_splits)
            ).outputs
        )
    with graph_of(value).name_scope(name):
        value, sizes = (
            convert_to_tensor(value),
            [int(size) for size in num_or_size_splits],
        )
        total = value.shape[axis].value
        if total is not None and -1 in sizes:
            sizes[sizes.index(-1)] = total - 1 - sum(sizes)
        if min(sizes) < 0 or total != sum(sizes):
            raise ValueError(
                f"The sizes {list(num_or_size_splits)} must add up to that of axis {axis} of shape {value.shape}."
            )
        before = [builtins.slice(None)] * (axis % len(value.shape))
        ends = itertools.pairwise(itertools.accumulate(sizes, initial=0))
        return [value[(*before, builtins.slice(*bounds))] for bounds in ends]


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    return apply("Slice", [input_, integers(begin), integers(size)], name)


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: str | None = None
) -> Tensor:
    """Pads with zeros."""
    if mode.upper() != "CONSTANT":
        raise ValueError(f"The engine pads only with zeros, and has no mode {mode!r}.")
    return apply("Pad", [tensor, paddings], name)


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    return apply("Tile", [input, integers(multiples)], name)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    return apply("BroadcastTo", [input, integers(shape)], name)


def gather(
    params: Any, indices: Any, *, name: str | None = None, axis: Any = 0
) -> Tensor:
    return apply("GatherV2", [params, integers(indices), axis], name)


def boolean_mask(tensor: Any, mask: Any, name: str = "boolean_mask") -> Tensor:
    return call("boolean_mask", [tensor, mask], name)


def reverse(tensor: Any, axis: Iterable[int], name: str | None = None) -> Tensor:
    tensor = convert_to_tensor(tensor)
    steps = [1] * len(tensor.shape)
    for chosen in axis:
        steps[chosen] = -1
    return identity(
        tensor[tuple(builtins.slice(None, None, step) for step in steps)],
        name or "ReverseV2",
    )


def diag(diagonal: Any, name: str | None = None) -> Tensor:
    """The diagonal is a vector."""
    diagonal = convert_to_tensor(diagonal)
    diagonal.set_shape([None])
    return call("Diag", [diagonal], name)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    longest = reduce_max(lengths) if maxlen is None else maxlen
    return cast(call("SequenceMask", [lengths, longest], name), dtype)


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    values = [either(on_value, 1), either(off_value, 0)]
    if dtype is not None or (on_value is None and off_value is None):
        numpy_type = dtypes.as_dtype(either(dtype, dtypes.float32)).as_numpy_dtype
        values = [
            value if isinstance(value, Tensor) else numpy_type(value)
            for value in values
        ]
    return apply(
        "OneHot", [indices, depth, *values], name or "one_hot", axis=either(axis, -1)
    )


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    return Unique(
        *add_node("Unique", [x], name, out_idx=dtypes.as_dtype(out_idx)).outputs
    )


def string_join(
    inputs: Iterable[Any], separator: str = "", name: str | None = None
) -> Tensor:
    return call("StringJoin", [separator, *inputs], name)


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    inputs = [sparse_indices, output_shape, sparse_values, default_value]
    return apply("SparseToDense", inputs, name, validate_indices=validate_indices)


def sparse_tensor_to_dense(
    sp_input: SparseTensor,
    default_value: Any = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    default = either(
        default_value, {"string": "", "bool": False}.get(sp_input.dtype.name, 0)
    )
    return sparse_to_dense(
        sp_input.indices,
        sp_input.dense_shape,
        sp_input.values,
        default,
        validate_indices,
        name,
    )


def sparse_tensor_dense_matmul(
    sp_a: SparseTensor,
    b: Any,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    name: str | None = None,
) -> Tensor:
    with sp_a.graph.name_scope(name or "SparseTensorDenseMatMul"):
        return apply(
            "SparseTensorDenseMatMul",
            [*sp_a._parts, b],
            None,
            adjoint_a=adjoint_a,
            adjoint_b=adjoint_b,
        )
