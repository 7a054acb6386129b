"""Checks the arguments that `read` and `graph` share."""

import os
from collections.abc import Iterable
from typing import Any

Path = str | os.PathLike[str]


def path_text(path: Path) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(
            f"a path must be a str or a PathLike, not {type(path).__name__}"
        )
    text = os.fsdecode(path)
    if not text:
        raise ValueError("the path is empty")
    return text


def as_list(value: object) -> list[Any]:
    """The items of a collection, or else `value` alone."""
    is_one = isinstance(value, str | bytes | os.PathLike)
    return list(value) if isinstance(value, Iterable) and not is_one else [value]


def names(argument: str, value: str | Iterable[str]) -> list[str]:
    items = as_list(value)
    for item in items:
        if not isinstance(item, str):
            raise TypeError(f"{argument} must be a str or a list of str, not {item!r}")
    return items
