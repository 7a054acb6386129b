"""Element types."""

import builtins
from typing import Any

import numpy as np


class DType:
    """One of the engine's six types. It equals its name and its NumPy type."""

    def __init__(self, name: str, code: int, numpy_type: Any) -> None:
        self.name, self.as_datatype_enum, self.as_numpy_dtype = name, code, numpy_type
        self.is_floating, self.is_integer = (
            name.startswith("float"),
            name.startswith("int"),
        )
        self.is_bool = name == "bool"
        self.base_dtype = self

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return as_dtype(other) is self
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


float32 = DType("float32", 1, np.float32)
float64 = DType("float64", 2, np.float64)
int32 = DType("int32", 3, np.int32)
string = DType("string", 7, np.object_)
int64 = DType("int64", 9, np.int64)
bool = DType("bool", 10, np.bool_)

BY_CODE = {
    dtype.as_datatype_enum: dtype
    for dtype in (float32, float64, int32, int64, bool, string)
}
_BY_NAME = {dtype.name: dtype for dtype in BY_CODE.values()}
_BY_NAME |= {
    "float": float32,
    "double": float64,
    "int16": int32,
    "object": string,
    "str": string,
    "bytes": string,
}


def as_dtype(type_value: Any) -> DType:
    """Takes a DType, a name, or a NumPy or Python type."""
    if isinstance(type_value, DType):
        return type_value
    if type_value is None or isinstance(type_value, list | tuple):
        raise TypeError(f"Expected a dtype, such as tf.float32, but got {type_value}.")
    is_name = isinstance(type_value, str)
    name = (
        "float"
        if type_value is float
        else type_value
        if is_name
        else np.dtype(type_value).name
    )
    if name not in _BY_NAME:
        raise TypeError(
            f"the engine has no dtype {name}: it has float32, float64, int32, int64, bool and string"
        )
    return _BY_NAME[name]
