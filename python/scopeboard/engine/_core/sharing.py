"""Variables that are found by name, so that a model can be applied twice with the same weights."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from .._ops.initializers import glorot_uniform_initializer, zeros_initializer
from . import dtypes
from .build import either
from .graph import GraphKeys, get_default_graph
from .shapes import TensorShape
from .variables import Variable

AUTO_REUSE = "AUTO_REUSE"


@dataclass
class VariableScope:
    name: str = ""
    reuse: Any = False
    initializer: Any = None
    regularizer: Any = None

    def reuse_variables(self) -> None:
        self.reuse = True

    def _joined(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


def get_variable_scope() -> VariableScope:
    scope: VariableScope = vars(get_default_graph()._local).setdefault(
        "scope", VariableScope()
    )
    return scope


@contextmanager
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    *,
    reuse: Any = None,
) -> Iterator[VariableScope]:
    """A name scope that also prefixes the names in `get_variable`. Opening it again finds the same variables."""
    graph, outer = get_default_graph(), get_variable_scope()
    used = graph._variable_scope_names
    if isinstance(name_or_scope, VariableScope):
        scope, last = replace(name_or_scope), name_or_scope.name.rpartition("/")[2]
    elif name_or_scope is not None:
        scope, last = replace(outer, name=outer._joined(name_or_scope)), name_or_scope
    elif default_name is not None:
        names = (
            f"{default_name}_{number}" if number else default_name
            for number in itertools.count()
        )
        last = default_name
        scope = replace(
            outer,
            name=next(name for name in map(outer._joined, names) if name not in used),
        )
    else:
        raise TypeError("If default_name is None then name_or_scope is required")
    scope.reuse = reuse or scope.reuse
    scope.initializer, scope.regularizer = (
        either(initializer, scope.initializer),
        either(regularizer, scope.regularizer),
    )
    before = set(used) if isinstance(name_or_scope, VariableScope) else None
    used.add(scope.name)
    graph._local.scope = scope
    try:
        with graph.name_scope(last) if last else nullcontext():
            yield scope
    finally:
        graph._local.scope = outer
        # When the scope is opened again, its inner scopes get the same default names.
        used -= (
            {name for name in used if name.startswith(scope.name + "/")}
            if before is None
            else used - before
        )


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Callable[[Variable], Any] | None = None,
    trainable: bool | None = None,
    collections: Iterable[Any] | None = None,
    *,
    validate_shape: bool = True,
) -> Variable:
    """The variable of this name in the current `variable_scope`, which says whether it is new."""
    graph, scope, shape = get_default_graph(), get_variable_scope(), TensorShape(shape)
    name, initializer = scope._joined(name), either(initializer, scope.initializer)
    if (found := graph._shared.get(name)) is not None:
        if not scope.reuse:
            raise ValueError(
                f"Variable {name} already exists, disallowed. Did you mean to set reuse=True or reuse=tf.AUTO_REUSE?"
            )
        if not shape.is_compatible_with(found.shape) or found.dtype != either(
            dtype, found.dtype
        ):
            raise ValueError(
                f"Trying to share variable {name} with shape {shape} and dtype {dtype!r}, but found {found}."
            )
        return found
    if scope.reuse and scope.reuse != AUTO_REUSE:
        raise ValueError(
            f"Variable {name} does not exist, or was not created with tf.get_variable(). Did you mean to set reuse=tf.AUTO_REUSE?"
        )
    with graph.name_scope(None):
        initial = _initial_value(
            name, shape, dtypes.as_dtype(either(dtype, dtypes.float32)), initializer
        )
        variable = graph._shared[name] = Variable(
            initial, trainable, collections, validate_shape, name=name
        )
    if (regularizer := either(regularizer, scope.regularizer)) is not None:
        with graph.name_scope(f"{name}/Regularizer/"):
            graph.add_to_collection(
                GraphKeys.REGULARIZATION_LOSSES, regularizer(variable)
            )
    return variable


def _initial_value(
    name: str, shape: TensorShape, dtype: dtypes.DType, initializer: Any
) -> Any:
    if initializer is not None and not callable(initializer):
        if shape:
            raise ValueError("If initializer is a constant, do not specify shape.")
        return initializer
    if not shape.is_fully_defined():
        raise ValueError(
            f"Shape of a new variable ({name}) must be fully defined, but instead was {shape}."
        )
    chosen = either(
        initializer,
        glorot_uniform_initializer if dtype.is_floating else zeros_initializer,
    )
    function = chosen() if isinstance(chosen, type) else chosen
    return lambda: function(shape.as_list(), dtype=dtype)
