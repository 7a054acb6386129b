"""Element-wise functions, reductions and products."""

import builtins
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from .._core import dtypes
from .._core.build import (
    apply,
    call,
    call_for_all,
    constant,
    convert_to_tensor,
    either,
    graph_of,
    integers,
)
from .._core.tensor import Tensor
from . import sources

_Build = Callable[[str, Sequence[Any], str | None], Tensor]


class Unary(Protocol):
    def __call__(self, x: Any, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Tensor: ...


class Reduction(Protocol):
    def __call__(
        self,
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor: ...


def _unary(op: str, build: _Build = apply) -> Unary:
    return lambda x, name=None: build(op, [x], name)


def _binary(op: str, build: _Build = apply, default_name: str | None = None) -> Binary:
    return lambda x, y, name=None: build(op, [x, y], name or default_name)


abs = _unary("Abs")
negative = _unary("Neg")
sign = _unary("Sign")
square = _unary("Square")
sqrt = _unary("Sqrt")
rsqrt = _unary("Rsqrt")
reciprocal = _unary("Reciprocal")
exp = _unary("Exp")
log = _unary("Log")
log1p = _unary("Log1p")
tanh = _unary("Tanh")
sigmoid = _unary("Sigmoid")
sin = _unary("Sin")
cos = _unary("Cos")
erf = _unary("Erf")
floor = _unary("Floor")
logical_not = _unary("LogicalNot")
ceil = _unary("Ceil", call)
round = _unary("Round", call)
tan = _unary("Tan", call)
is_nan = _unary("IsNan", call)
is_finite = _unary("IsFinite", call)

subtract = _binary("Sub")
multiply = _binary("Mul")
realdiv = _binary("RealDiv")
floormod = _binary("FloorMod")
pow = _binary("Pow")
maximum = _binary("Maximum")
minimum = _binary("Minimum")
squared_difference = _binary("SquaredDifference")
equal = _binary("Equal")
not_equal = _binary("NotEqual")
less = _binary("Less")
less_equal = _binary("LessEqual")
greater = _binary("Greater")
greater_equal = _binary("GreaterEqual")
logical_and = _binary("LogicalAnd")
logical_or = _binary("LogicalOr")
add = _binary("add", call, "Add")
divide = truediv = _binary("truediv", call)
floordiv = _binary("FloorDiv", default_name="floordiv")
logical_xor = _binary("LogicalXor", call)
mod = floormod


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Rounds down for integers, as Python 2 does."""
    with graph_of(x, y).as_default() as graph, graph.name_scope(name or "div") as scope:
        x = convert_to_tensor(x, y.dtype if isinstance(y, Tensor) else None, "x")
        return (floordiv if x.dtype.is_integer else realdiv)(x, y, scope)


def add_n(inputs: Iterable[Any], name: str | None = None) -> Tensor:
    return apply("AddN", list(inputs), name)


def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    if isinstance(x, Tensor) and x.dtype == dtype:
        return x
    return apply("Cast", [x], name, DstT=dtypes.as_dtype(dtype))


def to_float(x: Any, name: str = "ToFloat") -> Tensor:
    return cast(x, dtypes.float32, name)


def to_double(x: Any, name: str = "ToDouble") -> Tensor:
    return cast(x, dtypes.float64, name)


def to_int32(x: Any, name: str = "ToInt32") -> Tensor:
    return cast(x, dtypes.int32, name)


def to_int64(x: Any, name: str = "ToInt64") -> Tensor:
    return cast(x, dtypes.int64, name)


def where(condition: Any, x: Any, y: Any, name: str | None = None) -> Tensor:
    """A vector condition picks rows. `where_v2` broadcasts."""
    return apply("Select", [condition, x, y], name)


def where_v2(condition: Any, x: Any, y: Any, name: str | None = None) -> Tensor:
    return apply("SelectV2", [condition, x, y], name)


def axes_of(x: Any, axis: Any) -> Any:
    """None is every axis."""
    if axis is not None:
        return integers(axis)
    if not isinstance(x, Tensor):
        x = convert_to_tensor(x)
    with x.graph.as_default():
        if x.shape.ndims is None:
            return sources.range(call("Rank", [x], None))
        return constant(integers(builtins.range(x.shape.ndims)))


def _reduction(op: str, is_function: bool = False) -> Reduction:
    def reduce(
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis, keep = either(axis, reduction_indices), bool(either(keepdims, keep_dims))
        x = convert_to_tensor(input_tensor) if axis is None else input_tensor
        axes = axes_of(x, axis)
        result = (
            call(op, [x, axes, keep], name)
            if is_function
            else apply(op, [x, axes], name, keep_dims=keep)
        )
        if axis is None and not keep:
            result.set_shape([])
        return result

    return reduce


reduce_sum = _reduction("Sum")
reduce_mean = _reduction("Mean")
reduce_prod = _reduction("Prod")
reduce_max = _reduction("Max")
reduce_min = _reduction("Min")
reduce_all = _reduction("All", is_function=True)
reduce_any = _reduction("Any", is_function=True)
count_nonzero = _reduction("count_nonzero", is_function=True)
reduce_logsumexp = _reduction("ReduceLogSumExp", is_function=True)


def norm(
    tensor: Any, *, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The Euclidean norm."""
    return call("norm", [tensor, axes_of(tensor, axis), keepdims], name)


def argmax(
    input: Any,
    axis: Any = None,
    name: str | None = None,
    dimension: Any = 0,
    output_type: Any = dtypes.int64,
) -> Tensor:
    return apply(
        "ArgMax",
        [input, either(axis, dimension)],
        name,
        output_type=dtypes.as_dtype(output_type),
    )


def argmin(
    input: Any,
    axis: Any = None,
    name: str | None = None,
    dimension: Any = 0,
    output_type: Any = dtypes.int64,
) -> Tensor:
    return apply(
        "ArgMin",
        [input, either(axis, dimension)],
        name,
        output_type=dtypes.as_dtype(output_type),
    )


def cumsum(
    x: Any,
    axis: Any = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    return apply("Cumsum", [x, axis], name, exclusive=exclusive, reverse=reverse)


def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    return apply("UnsortedSegmentSum", [data, segment_ids, num_segments], name)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    *,
    name: str | None = None,
) -> Tensor:
    if isinstance(a, Tensor):
        return call("MatMul", [a, b, transpose_a, transpose_b], name)
    with (
        graph_of(a, b).as_default() as graph,
        graph.name_scope(name or "MatMul") as scope,
    ):
        a = convert_to_tensor(a, b.dtype if isinstance(b, Tensor) else None, "a")
        return matmul(a, b, transpose_a, transpose_b, name=scope)


def clip_by_value(
    t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> Tensor:
    return call("clip_by_value", [t, clip_value_min, clip_value_max], name)


def clip_by_norm(
    t: Any, clip_norm: Any, axes: Any = None, name: str | None = None
) -> Tensor:
    return call("clip_by_norm", [t, axes_of(t, axes), clip_norm], name)


def global_norm(t_list: Iterable[Any], name: str | None = None) -> Tensor:
    return call("global_norm", [t for t in t_list if t is not None], name)


def clip_by_global_norm(
    t_list: Iterable[Any], clip_norm: Any
) -> tuple[list[Tensor | None], Tensor]:
    """The scaled tensors, and their norm before. None stays None."""
    tensors = list(t_list)
    results = iter(
        call_for_all(
            "clip_by_global_norm",
            [clip_norm, *(t for t in tensors if t is not None)],
            None,
        )
    )
    total = next(results)
    return [None if t is None else next(results) for t in tensors], total
