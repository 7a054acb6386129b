"""Converts an argument to a NumPy array, with no copy where that is possible."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import wrong_type
from .tensors import is_tensor, on_cpu

Array = NDArray[Any]


def as_any_array(value: Any, name: str) -> Array:
    """The array is of booleans, integers, floats or complex numbers."""
    try:
        array = _convert(value)
    except RuntimeError as error:
        raise TypeError(f"{name} cannot be read: {error}") from error
    if array.dtype.kind in "biufc":
        return array
    # `ml_dtypes` gives JAX its bfloat16 and float8.
    if array.dtype.kind == "V" and np.can_cast(array.dtype, np.float32):
        return array.astype(np.float32)
    if array.dtype.kind == "O" and all(hasattr(x, "__float__") for x in array.flat):
        return array.astype(np.float64)
    if array.ndim == 0:
        raise wrong_type(name, "a tensor, an array or a list of numbers", value)
    raise TypeError(f"{name} must hold numbers, not {array.dtype.name}")


def as_array(value: object, name: str) -> Array:
    """Of complex numbers it keeps the real part, as PyTorch's writer does."""
    return as_any_array(value, name).real


def contiguous(array: Array, dtype: Any) -> Array:
    """The array as the native module reads it."""
    with np.errstate(over="ignore"):
        return np.require(array, dtype, ["C", "A", "E"])


def _convert(value: Any) -> Array:
    if is_tensor(value):
        return on_cpu(value).numpy()
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))
        if not kinds <= {float, int, bool}:
            return np.asarray([_convert(part) for part in value])
    elif hasattr(value, "asnumpy"):
        return np.asarray(value.asnumpy())
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):
        return np.asarray(value.get())
    return np.asarray(value)
