"""Nested lists, tuples and dicts of tensors."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any


def transform(function: Callable[[Any], Any], nest: Any) -> Any:
    """The same containers, with `function` applied to each leaf."""
    if isinstance(nest, list):
        return [transform(function, item) for item in nest]
    if isinstance(nest, tuple):
        items = [transform(function, item) for item in nest]
        return type(nest)(*items) if hasattr(nest, "_fields") else tuple(items)
    if isinstance(nest, dict):
        # Two dicts with the same keys are flattened in the same order.
        values = {key: transform(function, nest[key]) for key in sorted(nest, key=repr)}
        copy = nest.copy()
        copy.update(values)
        return copy
    return function(nest)


def flatten(nest: Any) -> list[Any]:
    leaves: list[Any] = []
    transform(leaves.append, nest)
    return leaves


def pack(nest: Any, leaves: Iterable[Any]) -> Any:
    """The containers of `nest`, with these leaves."""
    remaining = iter(leaves)
    return transform(lambda _: next(remaining), nest)


def outline(nest: Any) -> Any:
    """What two nests of the same structure have in common. A tuple counts as a list."""
    if isinstance(nest, list | tuple):
        return [outline(item) for item in nest]
    return (
        {key: outline(item) for key, item in nest.items()}
        if isinstance(nest, Mapping)
        else "."
    )
