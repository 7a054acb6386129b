"""Finds the tensors in a nest of containers and objects."""

import types
from collections import deque
from collections.abc import Iterable, Iterator, Mapping

import torch

_MAX_DEPTH = 12
_OPAQUE = (
    str,
    bytes,
    int,
    float,
    type,
    torch.Tensor,
    torch.nn.Module,
    types.ModuleType,
)


def children(value: object) -> Iterable[tuple[object, object]]:
    """The keys and values of a container, or the attributes of any other object."""
    if value is None or isinstance(value, _OPAQUE):
        return ()
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", None) or getattr(value, "__match_args__", ())
        return zip(fields, value) if len(fields) == len(value) else enumerate(value)
    if isinstance(value, list | deque | set | frozenset):
        return enumerate(value)
    found = dict(getattr(value, "__dict__", {}))
    for cls in type(value).__mro__:
        for name in vars(cls).get("__slots__", ()):
            if not name.startswith("__") and hasattr(value, name):
                found[name] = getattr(value, name)
    return found.items()


def walk(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """The value and all that it holds, by dotted path. Only tensors repeat."""
    seen: dict[int, object] = {}
    pending = [(path, value, 0)]
    while pending:
        path, value, depth = pending.pop()
        if isinstance(value, torch.Tensor):
            yield path, value
        elif (
            not isinstance(value, _OPAQUE)
            and id(value) not in seen
            and depth < _MAX_DEPTH
        ):
            seen[id(value)] = value
            yield path, value
            prefix = f"{path}." if path else ""
            found = [
                (f"{prefix}{key}", child, depth + 1) for key, child in children(value)
            ]
            pending += reversed(found)


def named_tensors(value: object, path: str = "") -> list[tuple[str, torch.Tensor]]:
    return [
        (name, item)
        for name, item in walk(value, path)
        if isinstance(item, torch.Tensor)
    ]


def among(tensor: torch.Tensor, others: list[torch.Tensor]) -> bool:
    return any(tensor is other for other in others)


def operands(value: object) -> list[torch.Tensor]:
    """The tensors in the arguments or the result of an op, in order."""
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, slice):
        value = (value.start, value.stop, value.step)
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in operands(item)]
    return []
