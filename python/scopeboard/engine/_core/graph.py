"""Graphs, the default graph, and the scopes that nodes are built in."""

from __future__ import annotations

import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from ..._native import EngineGraph
from .failures import Origin, Translating, origin

if TYPE_CHECKING:
    from .session import Session
    from .tensor import Operation, Tensor
    from .variables import Variable

T = TypeVar("T")


class GraphKeys:
    """The names of the standard collections."""

    GLOBAL_VARIABLES = VARIABLES = "variables"
    WEIGHTS = "weights"
    LOCAL_VARIABLES = "local_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    GLOBAL_STEP = "global_step"
    SUMMARIES = "summaries"
    LOSSES = "losses"
    REGULARIZATION_LOSSES = "regularization_losses"
    UPDATE_OPS = "update_ops"


@dataclass(frozen=True)
class NodeDef:
    name: str
    op: str
    input: list[str]
    device: str


@dataclass(frozen=True)
class GraphDef:
    """A graph's nodes. Their attributes are only in the serialized form."""

    node: list[NodeDef]
    _encoded: bytes = field(repr=False)

    def SerializeToString(self) -> bytes:
        return self._encoded


class Graph:
    """A dataflow graph. An op goes into the graph of its inputs, or else into the default graph."""

    def __init__(self) -> None:
        self._native = EngineGraph()
        self._operations: dict[int, Operation] = {}
        self._variables: dict[int, Variable] = {}
        self._origins: list[Origin] = []
        self._collections: dict[Any, list[Any]] = {}
        self._seed: int | None = None
        # The variables of `get_variable`, the names of their scopes, and each thread's open scope.
        self._shared: dict[str, Variable] = {}
        self._variable_scope_names: set[str] = set()
        self._local = threading.local()
        self._last_session: Callable[[], Session | None] = lambda: None

    def _build(self, add: Callable[[EngineGraph], T]) -> T:
        """Calls the engine, and notes the program's line for the nodes that it adds."""
        try:
            with Translating():
                return add(self._native)
        finally:
            self._origins += [origin()] * (len(self._native) - len(self._origins))

    def _operation(self, index: int) -> Operation:
        from .tensor import Operation

        return self._operations.get(index) or self._operations.setdefault(
            index, Operation(self, index)
        )

    def _tensor(self, id: tuple[int, int]) -> Tensor:
        return self._operation(id[0]).outputs[id[1]]

    def _used_by(self, session: Session) -> None:
        self._last_session = weakref.ref(session)

    @contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Makes this the thread's default graph in a `with` block."""
        defaults.graphs.append(self)
        try:
            yield self
        finally:
            remove_last(defaults.graphs, self)

    @contextmanager
    def _scope(
        self, enter: Callable[[EngineGraph], tuple[object, str]]
    ) -> Iterator[str]:
        outer, prefix = self._build(enter)
        try:
            yield prefix
        finally:
            self._native.leave(outer)

    def name_scope(self, name: str | None) -> AbstractContextManager[str]:
        return self._scope(lambda native: native.enter_name(name or ""))

    def device(
        self, device_name_or_function: str | None
    ) -> AbstractContextManager[str]:
        if not isinstance(device_name_or_function, str | None):
            raise TypeError('a device must be a string such as "/gpu:0", or None')
        return self._scope(
            lambda native: native.enter_device(device_name_or_function or "")
        )

    def control_dependencies(
        self, control_inputs: Iterable[Any] | None
    ) -> AbstractContextManager[str]:
        nodes = (
            None
            if control_inputs is None
            else [self._node_of(item) for item in control_inputs]
        )
        return self._scope(lambda native: native.enter_controls(nodes))

    def _node_of(self, item: Any) -> int:
        element = self.as_graph_element(item)
        index: int = getattr(element, "op", element)._index
        return index

    def as_graph_element(self, obj: Any) -> Any:
        """The tensor or operation that `obj` is or names."""
        from .tensor import Operation, Tensor

        if isinstance(obj, str):
            return (
                self.get_tensor_by_name(obj)
                if ":" in obj
                else self.get_operation_by_name(obj)
            )
        if not isinstance(obj, Tensor | Operation):
            raise TypeError(
                f"Can not convert a {type(obj).__name__} into a Tensor or Operation."
            )
        if obj.graph is not self:
            raise ValueError(
                f"{type(obj).__name__} {obj.name} is not an element of this graph."
            )
        return obj

    def get_operations(self) -> list[Operation]:
        return [self._operation(index) for index in range(len(self._native))]

    def get_operation_by_name(self, name: str) -> Operation:
        if ":" in name:
            raise ValueError(
                f"Name '{name}' appears to refer to a Tensor, not an Operation."
            )
        index = self._native.find(name)
        if index is None:
            raise KeyError(
                f"The name '{name}' refers to an Operation not in the graph."
            )
        return self._operation(index)

    def get_tensor_by_name(self, name: str) -> Tensor:
        node, _, output = name.rpartition(":")
        if not (node and output.isdecimal()):
            raise ValueError(
                f"The name '{name}' is not a Tensor's. Tensor names have the form \"<op_name>:<output_index>\"."
            )
        index = self._native.find(node)
        if index is None or int(output) >= len(self._operation(index).outputs):
            raise KeyError(
                f"The name '{name}' refers to a Tensor which does not exist."
            )
        return self._tensor((index, int(output)))

    def get_name_scope(self) -> str:
        return self._native.prefix().removesuffix("/")

    def finalize(self) -> None:
        """Makes adding a node an error."""
        self._native.finalize()

    @property
    def finalized(self) -> bool:
        return self._native.is_finalized()

    @property
    def seed(self) -> int | None:
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._native.set_seed(seed)
        self._seed = seed

    def as_graph_def(self) -> GraphDef:
        nodes = [operation.node_def for operation in self.get_operations()]
        return GraphDef(nodes, self._build(EngineGraph.export))

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._collections.setdefault(name, []).append(value)

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """`scope` is a regular expression for the start of the items' names."""
        items = self._collections.get(name, [])
        return [
            item
            for item in items
            if scope is None or re.match(scope, getattr(item, "name", ""))
        ]


class _Defaults(threading.local):
    """Each thread's open `with` blocks, innermost last."""

    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.sessions: list[Session] = []


defaults = _Defaults()
_global_graph = Graph()


def remove_last(stack: list[T], item: T) -> None:
    """An interactive session need not be closed in order, nor by its own thread."""
    places = [place for place, other in enumerate(stack) if other is item]
    if places:
        del stack[places[-1]]


def get_default_graph() -> Graph:
    return defaults.graphs[-1] if defaults.graphs else _global_graph


def reset_default_graph() -> None:
    global _global_graph
    if defaults.graphs:
        raise AssertionError(
            "Do not use tf.reset_default_graph() to clear nested graphs."
        )
    _global_graph = Graph()


def name_scope(
    name: str | None, default_name: str | None = None, values: Any = None
) -> AbstractContextManager[str]:
    """Prefixes the names of the nodes that are built in a `with` block."""
    return get_default_graph().name_scope(default_name if name is None else name)


def device(device_name_or_function: str | None) -> AbstractContextManager[str]:
    """Requests "/cpu:0" or "/gpu:0" for the nodes that are built in a `with` block."""
    return get_default_graph().device(device_name_or_function)


def control_dependencies(
    control_inputs: Iterable[Any] | None,
) -> AbstractContextManager[str]:
    """Makes the nodes that are built in a `with` block run after these."""
    return get_default_graph().control_dependencies(control_inputs)


def set_random_seed(seed: int) -> None:
    get_default_graph().seed = seed


def add_to_collection(name: Any, value: Any) -> None:
    get_default_graph().add_to_collection(name, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    return get_default_graph().get_collection(key, scope)


def disable_v2_behavior() -> None:
    """Does nothing: the engine always behaves as TensorFlow 1 does."""


def executing_eagerly() -> bool:
    return False
