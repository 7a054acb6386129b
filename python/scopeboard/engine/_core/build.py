"""The three ways to add nodes: a constant, one op by name, and one of the engine's functions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._native import EngineGraph
from . import dtypes, nest, values
from .graph import Graph, get_default_graph
from .shapes import TensorShape
from .tensor import Operation, SymbolicTensorError, Tensor


def _tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, list | tuple):
        try:
            # This is much faster than a search of a long list of numbers.
            np.asarray(value)
        except (SymbolicTensorError, ValueError):
            return [leaf for leaf in nest.flatten(value) if isinstance(leaf, Tensor)]
    return []


def graph_of(*inputs: Any) -> Graph:
    """The graph of the tensors among `inputs`, or else the default graph."""
    tensors = [tensor for value in inputs for tensor in _tensors_in(value)]
    for other in tensors[1:]:
        if other.graph is not tensors[0].graph:
            raise ValueError(f"{other} must be from the same graph as {tensors[0]}.")
    return tensors[0].graph if tensors else get_default_graph()


def _is_list_of_tensors(value: Any) -> bool:
    return not isinstance(value, Tensor) and bool(_tensors_in(value))


def operand(value: Any, name: str = "packed") -> tuple[Any, ...]:
    """An input of the native module. A list with tensors in it is stacked."""
    if value is None:
        raise ValueError("None values not supported.")
    if _is_list_of_tensors(value):
        value = convert_to_tensor(value, name=name)
    return value._id if isinstance(value, Tensor) else values.literal(value)


def integers(value: Any) -> Any:
    """A shape or a list of axes. NumPy would take an empty list for floats."""
    value = list(value) if isinstance(value, TensorShape | range) else value
    if isinstance(value, list | tuple) and any(item is None for item in value):
        raise TypeError(
            f"{value} has None in it. Take the size from tf.shape, or use -1 in tf.reshape."
        )
    return (
        np.zeros(0, np.int32)
        if isinstance(value, list | tuple) and not value
        else value
    )


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str | None = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """With a larger `shape`, the last value repeats."""
    if _tensors_in(value):
        raise TypeError(
            "A constant's value cannot have tensors in it: use tf.stack or tf.convert_to_tensor."
        )
    if verify_shape and shape is not None and TensorShape(shape) != np.shape(value):
        raise TypeError(
            f"Expected Tensor's shape: {TensorShape(shape)}, got {np.shape(value)}."
        )
    code = None if dtype is None else dtypes.as_dtype(dtype).as_datatype_enum
    graph, given, sizes = get_default_graph(), operand(value), TensorShape(shape)._sizes
    return graph._tensor(
        graph._build(
            lambda native: native.constant(name or "Const", given, code, sizes)
        )
    )


def convert_to_tensor(value: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    if _is_list_of_tensors(value):
        first = _tensors_in(value)[0]
        with (
            first.graph.as_default(),
            first.graph.name_scope(name or "packed") as scope,
        ):
            parts = [
                convert_to_tensor(part, dtype or first.dtype, str(k))
                for k, part in enumerate(value)
            ]
            return apply("Pack", parts, scope)
    if not isinstance(value, Tensor):
        return constant(value, dtype, name=name)
    if dtype is not None and value.dtype != dtype:
        wanted = dtypes.as_dtype(dtype).name
        raise ValueError(
            f"Tensor conversion requested dtype {wanted} for Tensor with dtype {value.dtype.name}: {value!r}"
        )
    return value


def add_node(
    op: str, inputs: Sequence[Any], name: str | None, **attrs: Any
) -> Operation:
    """A literal input becomes a constant `NAME/ARGUMENT`, of the dtype that the op needs."""
    graph = graph_of(*inputs)
    if any(map(_is_list_of_tensors, inputs)):
        with graph.name_scope(name or op) as scope:
            named = zip(
                inputs, EngineGraph.argument_names(op, len(inputs)), strict=True
            )
            stacked = [
                convert_to_tensor(x, name=argument) if _is_list_of_tensors(x) else x
                for x, argument in named
            ]
            return add_node(op, stacked, scope, **attrs)
    operands = [operand(value) for value in inputs]
    return graph._operation(
        graph._build(lambda native: native.add(op, name or op, operands, attrs))
    )


def apply(op: str, inputs: Sequence[Any], name: str | None, **attrs: Any) -> Tensor:
    """The first output of a new node."""
    return add_node(op, inputs, name, **attrs).outputs[0]


def call_for_all(
    function: str, inputs: Sequence[Any], name: str | None
) -> list[Tensor]:
    """Calls a function of `core/src/bindings/functions.rs`."""
    graph, operands = graph_of(*inputs), [operand(value) for value in inputs]
    return list(
        map(
            graph._tensor,
            graph._build(lambda native: native.call(function, name, operands)),
        )
    )


def call(function: str, inputs: Sequence[Any], name: str | None) -> Tensor:
    return call_for_all(function, inputs, name)[0]


def optional(value: Any) -> list[Any]:
    """The last input of a function, such as a seed, may be absent."""
    return [] if value is None else [value]


def either(new: Any, old: Any) -> Any:
    """An argument that TensorFlow has two names for."""
    return old if new is None else new
