"""Checks and converts the arguments that are single values. NumPy is not needed."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any

from .._native import MAX_TAG_BYTES
from .errors import wrong_type
from .tensors import is_tensor, on_cpu

# A list may contain itself.
_MAX_AXES = 64


def as_text(value: object, name: str) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value


def as_tag(tag: object) -> str:
    text = as_text(tag, "a tag")
    if not 1 <= (size := len(text.encode())) <= MAX_TAG_BYTES:
        raise ValueError(f"a tag has 1 to {MAX_TAG_BYTES} bytes, not {size}")
    return text


def as_item(value: Any, name: str) -> Any:
    """The one element of a tensor, an array or a list. Any other value is unchanged."""
    for _ in range(_MAX_AXES):
        if not isinstance(value, list | tuple) or len(value) != 1:
            break
        value = value[0]
    if is_tensor(value):
        value = on_cpu(value)
    if isinstance(shape := getattr(value, "shape", None), tuple):
        if math.prod(shape) != 1:
            raise ValueError(f"{name} must be one number, not of shape {tuple(shape)}")
        if hasattr(value, "item"):
            return value.item()
    return value


def as_float(value: object, name: str) -> float:
    if type(value) is float:
        return value
    item = as_item(value, name)
    try:
        return float(item.real if isinstance(item, complex) and not item.imag else item)
    except TypeError:
        raise wrong_type(name, "a number", item) from None
    except (ValueError, OverflowError):
        raise ValueError(f"{name} must be a number, not {item!r:.40}") from None


def as_positive(value: object, name: str) -> float:
    if not 0 < (number := as_float(value, name)) < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {number}")
    return number


def as_int(value: object, name: str, lowest: int = -(2**63)) -> int:
    """A float is truncated, as PyTorch's writer does with a step."""
    item = value if type(value) is int else as_item(value, name)
    try:
        number = int(item)
    except TypeError:
        raise wrong_type(name, "an integer", item) from None
    except (ValueError, OverflowError):
        raise ValueError(f"{name} must be an integer, not {item!r:.40}") from None
    if not lowest <= number < 2**63:
        raise ValueError(f"{name} must be from {lowest} to 2**63 - 1, not {number}")
    return number


def as_step(step: object) -> int:
    return 0 if step is None else as_int(step, "global_step")


def as_wall_time(walltime: object) -> float:
    if walltime is None:
        return time.time()
    if not math.isfinite(seconds := as_float(walltime, "walltime")):
        raise ValueError(f"walltime must be finite, not {seconds}")
    return seconds


def as_mapping(value: object, name: str) -> Mapping[Any, Any]:
    if not isinstance(value, (dict, Mapping)):
        raise wrong_type(name, "a dict", value)
    return value


def as_list(value: Any, name: str) -> list[Any]:
    """The rows of a tensor or an array become Python values."""
    if is_tensor(value):
        value = on_cpu(value)
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list", value)
    return list(value)


def as_folder(path: object) -> str:
    """An absolute path, so that a later `os.chdir` does not move the logs."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise wrong_type("log_dir", "a path", path)
    folder = os.fsdecode(path).removeprefix("file://")
    # `pathlib` turns `s3://bucket` into `s3:/bucket`.
    if re.match(r"[A-Za-z][\w+.-]+:/", folder):
        raise ValueError(
            f"cannot write to {folder!r}: log_dir must be a local or mounted folder"
        )
    return os.path.join(os.getcwd(), folder) if not os.path.isabs(folder) else folder
