"""Handles to nodes and their outputs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

from .dtypes import BY_CODE, DType
from .graph import Graph, NodeDef, defaults
from .shapes import TensorShape

if TYPE_CHECKING:
    from .session import Session


class SymbolicTensorError(TypeError):
    """A tensor was used where Python needs its value."""


def _session(session: Session | None) -> Session:
    if session is None and not defaults.sessions:
        raise ValueError(
            "No default session is registered. Use `with sess.as_default()`, or pass `session=sess`."
        )
    return session or defaults.sessions[-1]


class Operation:
    """A node of a graph."""

    def __init__(self, graph: Graph, index: int) -> None:
        self.graph, self._index = graph, index

    @property
    def name(self) -> str:
        return self.graph._native.describe(self._index)[0]

    @property
    def type(self) -> str:
        return self.graph._native.describe(self._index)[1]

    @property
    def device(self) -> str:
        return self.graph._native.describe(self._index)[2]

    @cached_property
    def outputs(self) -> list[Tensor]:
        return [
            Tensor(self, index)
            for index in range(self.graph._native.describe(self._index)[3])
        ]

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(
            map(self.graph._tensor, self.graph._native.sources(self._index)[0])
        )

    @property
    def control_inputs(self) -> list[Operation]:
        return list(
            map(self.graph._operation, self.graph._native.sources(self._index)[1])
        )

    @property
    def node_def(self) -> NodeDef:
        inputs = [tensor.name.removesuffix(":0") for tensor in self.inputs]
        return NodeDef(
            self.name,
            self.type,
            inputs + [f"^{op.name}" for op in self.control_inputs],
            self.device,
        )

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def run(self, feed_dict: Any = None, session: Session | None = None) -> None:
        _session(session).run(self, feed_dict)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def _operator(
    op: str, name: str | None, reflected: bool = False
) -> Callable[..., Tensor]:
    """Without a name, `op` is one of the engine's functions."""

    def method(*operands: Any) -> Tensor:
        from .build import apply, call

        operands = operands[::-1] if reflected else operands
        return call(op, operands, None) if name is None else apply(op, operands, name)

    return method


def _both_ways(
    op: str, name: str | None = None
) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    return _operator(op, name), _operator(op, name, reflected=True)


class Tensor:
    """One output of a node: a name, a dtype and a static shape, but no value."""

    # NumPy then leaves `array * tensor` to the tensor.
    __array_ufunc__ = None

    def __init__(self, op: Operation, value_index: int) -> None:
        self.op, self.value_index, self.graph = op, value_index, op.graph
        self._id = (op._index, value_index)

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @cached_property
    def dtype(self) -> DType:
        return BY_CODE[self.graph._native.dtype(self._id)]

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.graph._native.shape(self._id))

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        self.graph._build(
            lambda native: native.set_shape(self._id, TensorShape(shape)._sizes)
        )

    def consumers(self) -> list[Operation]:
        return [
            op
            for op in self.graph.get_operations()
            if any(x._id == self._id for x in op.inputs)
        ]

    def eval(self, feed_dict: Any = None, session: Session | None = None) -> Any:
        """The tensor's value in the default session."""
        return _session(session).run(self, feed_dict)

    __add__, __radd__ = _both_ways("add")
    __truediv__, __rtruediv__ = _both_ways("truediv")
    __sub__, __rsub__ = _both_ways("Sub", "sub")
    __mul__, __rmul__ = _both_ways("Mul", "mul")
    __floordiv__, __rfloordiv__ = _both_ways("FloorDiv", "floordiv")
    __mod__, __rmod__ = _both_ways("FloorMod", "mod")
    __pow__, __rpow__ = _both_ways("Pow", "pow")
    __and__, __rand__ = _both_ways("LogicalAnd", "and")
    __or__, __ror__ = _both_ways("LogicalOr", "or")
    __xor__, __rxor__ = _both_ways("LogicalXor")
    __lt__ = _operator("Less", "Less")
    __le__ = _operator("LessEqual", "LessEqual")
    __gt__ = _operator("Greater", "Greater")
    __ge__ = _operator("GreaterEqual", "GreaterEqual")
    __neg__ = _operator("Neg", "Neg")
    __abs__ = _operator("Abs", "Abs")
    __invert__ = _operator("LogicalNot", "LogicalNot")

    def __matmul__(self, other: Any) -> Tensor:
        from .build import call

        return call("MatMul", [self, other, False, False], "matmul")

    def __rmatmul__(self, other: Any) -> Tensor:
        from .build import call, convert_to_tensor

        with self.graph.as_default(), self.graph.name_scope("matmul") as scope:
            return call(
                "MatMul",
                [convert_to_tensor(other, self.dtype, "x"), self, False, False],
                scope,
            )

    def __getitem__(self, key: Any) -> Tensor:
        if isinstance(key, Tensor) and key.dtype.is_bool:
            from .build import call

            return call("boolean_mask", [self, key], None)

        def position(value: Any) -> Any:
            is_given = isinstance(value, Tensor)
            return (
                self.graph.as_graph_element(value)._id
                if is_given
                else None
                if value is None
                else operator.index(value)
            )

        def entry(value: Any) -> Any:
            if isinstance(value, slice):
                return (
                    position(value.start),
                    position(value.stop),
                    position(1 if value.step is None else value.step),
                )
            if value is None or value is ...:
                return SimpleNamespace(is_ellipsis=value is ...)
            return position(value)

        entries = [entry(value) for value in (key if isinstance(key, tuple) else [key])]
        return self.graph._tensor(
            self.graph._build(lambda native: native.slice(self._id, entries))
        )

    def __iter__(self) -> Iterator[Tensor]:
        if not self.shape.ndims or self.shape[0].value is None:
            raise SymbolicTensorError(
                f"Cannot iterate over {self.name}, whose shape is {self.shape}."
            )
        return (self[index] for index in range(self.shape[0]))

    def __bool__(self) -> NoReturn:
        raise SymbolicTensorError(
            f"Using a symbolic `tf.Tensor` ({self.name}) as a Python `bool` is not allowed: use tf.cond, or `is not None`."
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise SymbolicTensorError(
            f"Cannot convert a symbolic `tf.Tensor` ({self.name}) to a NumPy array: run it in a session."
        )

    def __str__(self) -> str:
        return self.graph._native.show(self._id)[0]

    def __repr__(self) -> str:
        return self.graph._native.show(self._id)[1]
