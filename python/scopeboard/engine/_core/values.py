"""Converts Python's and NumPy's values to what the native module takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dtypes import DType
from .shapes import Dimension

# The nearest of the engine's types, by NumPy's name.
_WIDER = {"float16": np.float32, "uint32": np.int64, "uint64": np.int64}
_WIDER |= dict.fromkeys(["int8", "int16", "uint8", "uint16"], np.int32)


def _text(item: Any) -> bytes:
    if not isinstance(item, str | bytes):
        raise TypeError(
            f"Cannot convert {item!r}, a {type(item).__name__}, to a tensor's element."
        )
    return item.encode() if isinstance(item, str) else bytes(item)


def _strings(value: Any) -> tuple[tuple[int, ...], list[bytes]]:
    # NumPy's own string types would drop zero bytes at the end.
    objects = np.asarray(value, dtype=object)
    return objects.shape, [_text(item) for item in objects.flat]


def literal(value: Any) -> tuple[Any, bool]:
    """The value, and whether the program chose its dtype."""
    array: NDArray[Any] = np.asarray(value)
    if array.dtype == object and any(
        isinstance(item, Dimension) for item in array.flat
    ):
        array = np.asarray([item.__index__() for item in array.flat]).reshape(
            array.shape
        )
    if array.dtype.kind in "OSUT":
        return _strings(value), True
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the engine has no dtype {array.dtype}")
    if array.dtype == np.uint64 and array.max(initial=0) >= 2**63:
        raise ValueError(f"{array.max()} is too large for int64.")
    dtype = _WIDER.get(array.dtype.name, array.dtype.type)
    return np.require(array, dtype, ["C", "A"]), isinstance(
        value, np.ndarray | np.generic
    )


def fed(value: Any, dtype: DType) -> Any:
    """A fed value is cast, as by NumPy."""
    if dtype.name == "string":
        return _strings(value)
    if value is None:
        raise TypeError("None cannot be fed")
    array = np.asarray(value, dtype.as_numpy_dtype, order="C")
    return array if array.flags.aligned else array.copy()
