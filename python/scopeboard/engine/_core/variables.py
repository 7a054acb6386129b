"""Variables, and the ops that change them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from .build import add_node, apply, call, convert_to_tensor, graph_of
from .graph import Graph, GraphKeys, get_collection
from .tensor import Operation, Tensor, _session


class Variable(Tensor):
    """A tensor whose value each session keeps between runs. `initial_value` may be a function."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: Any = True,
        collections: Iterable[Any] | None = None,
        validate_shape: bool = True,
        *,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        graph = graph_of(initial_value)

        def initial() -> tuple[int, int]:
            with graph.as_default():
                if not callable(initial_value):
                    return convert_to_tensor(initial_value, dtype, "initial_value")._id
                with graph.name_scope("Initializer"):
                    value = convert_to_tensor(initial_value(), dtype, "initial_value")
                    index: tuple[int, int] = graph.as_graph_element(value)._id
                    return index

        index = graph._build(
            lambda native: native.variable(name or "Variable", validate_shape, initial)
        )
        self._adopt(graph, index, trainable is None or bool(trainable), collections)

    def _adopt(
        self,
        graph: Graph,
        index: int,
        trainable: bool,
        collections: Iterable[Any] | None,
    ) -> None:
        super().__init__(graph._operation(index), 0)
        graph._variables[index], self.trainable = self, trainable
        self.initializer = graph._operation(graph._native.initializer(index))
        self.initial_value = self.initializer.inputs[1]
        keys = (
            [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        )
        if trainable:
            keys.append(GraphKeys.TRAINABLE_VARIABLES)
        else:
            graph._native.freeze(index)
        for key in dict.fromkeys(keys):
            graph.add_to_collection(key, self)

    def value(self) -> Tensor:
        return self.graph.get_tensor_by_name(f"{self.op.name}/read:0")

    def read_value(self) -> Tensor:
        return apply("Identity", [self], "read")

    def initialized_value(self) -> Tensor:
        """The variable's value if it has one, and else its initial value."""
        with self.graph.control_dependencies(None):
            return call("initialized_value", [self, self.initial_value], None)

    def assign(
        self, value: Any, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return assign(self, value, name=name)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return assign_add(self, delta, name=name)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return assign_sub(self, delta, name=name)

    def load(self, value: Any, session: Any = None) -> None:
        """Sets the value without adding a node."""
        _session(session).run(self.initializer, {self.initial_value: value})

    def eval(self, session: Any = None, feed_dict: Any = None) -> Any:  # type: ignore[override]
        """TensorFlow has these arguments in this order for a variable."""
        return super().eval(feed_dict, session)

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}_ref>"

    __str__ = __repr__


def adopt_new_variables(graph: Graph, first: int) -> list[Variable]:
    """Makes a `Variable` for each variable that the engine added from node `first` on."""
    added = map(graph._operation, range(first, len(graph._native)))
    new = [
        op
        for op in added
        if op.type == "VariableV2" and op._index not in graph._variables
    ]
    # TensorFlow lists Adam's powers before its slots.
    new.sort(key=lambda op: not re.search(r"beta[12]_power(_\d+)?$", op.name))
    found = [Variable.__new__(Variable) for _ in new]
    for variable, op in zip(found, new, strict=True):
        variable._adopt(graph, op._index, False, None)
    return found


def _change(
    op: str, ref: Any, operands: list[Any], name: str | None, **attrs: Any
) -> Tensor:
    if not (isinstance(ref, Tensor) and "_ref>" in repr(ref)):
        raise TypeError(
            f"'{op}' Op requires that input 'ref' be a mutable tensor (e.g.: a tf.Variable), not {ref!r}"
        )
    return apply(op, [ref, *operands], name, **attrs)


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: Any = None,
    name: str | None = None,
) -> Tensor:
    return _change(
        "Assign", ref, [value], name, validate_shape=validate_shape is not False
    )


def assign_add(
    ref: Any, value: Any, use_locking: Any = None, name: str | None = None
) -> Tensor:
    return _change("AssignAdd", ref, [value], name)


def assign_sub(
    ref: Any, value: Any, use_locking: Any = None, name: str | None = None
) -> Tensor:
    return _change("AssignSub", ref, [value], name)


def scatter_add(
    ref: Any,
    indices: Any,
    updates: Any,
    use_locking: bool = False,
    name: str | None = None,
) -> Tensor:
    return _change("ScatterAdd", ref, [indices, updates], name)


def scatter_sub(
    ref: Any,
    indices: Any,
    updates: Any,
    use_locking: bool = False,
    name: str | None = None,
) -> Tensor:
    return _change("ScatterSub", ref, [indices, updates], name)


def is_variable_initialized(variable: Variable) -> Tensor:
    return apply("IsVariableInitialized", [variable], None)


def global_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def variables_initializer(
    var_list: Iterable[Variable], name: str = "init"
) -> Operation:
    variables = list(var_list)
    graph = graph_of(*variables)
    with (
        graph.as_default(),
        graph.control_dependencies([variable.initializer for variable in variables]),
    ):
        return add_node("NoOp", [], name)


def global_variables_initializer() -> Operation:
    """Initialises the variables that exist now. Build it after the optimizer, which adds some."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    return variables_initializer(local_variables())
