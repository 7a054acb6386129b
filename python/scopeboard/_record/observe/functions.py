"""The plain name of a torch function, and the names of its arguments."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..nested import operands
from ..nodes import Attribute

_ARITHMETIC = ("add", "sub", "mul", "div", "floordiv", "mod", "pow", "matmul")
_BITWISE = ("and", "or", "xor", "lshift", "rshift")
_RENAMED = {
    **{f"__i{name}__": f"{name}_" for name in _ARITHMETIC + _BITWISE},
    **{f"__r{name}__": name for name in ("add", "mul", "and", "or", "xor")},
    "__truediv__": "div",
    "__itruediv__": "div_",
    "__rtruediv__": "rdiv",
    "__array__": "numpy",
    "__bool__": "item",
    "__int__": "item",
    "__float__": "item",
    "__index__": "item",
    "_local_scalar_dense": "item",
    "lift_fresh": "from_numpy",
}
_VARIADIC = {"size", "shape", "dims", "repeats"}
_MAX_TEXT = 80
_MAX_ITEMS = 16


def function_name(function: Callable[..., Any]) -> str:
    name = str(getattr(function, "__name__", type(function).__name__))
    if name in ("__get__", "__set__"):
        descriptor = getattr(function, "__self__", None)
        attribute = getattr(
            getattr(descriptor, "fget", descriptor), "__name__", "attribute"
        )
        return attribute if name == "__get__" else f"set_{attribute}"
    name = name.partition(".")[0]
    if name in _RENAMED:
        return _RENAMED[name]
    return (name.strip("_") if name.endswith("__") else name.lstrip("_")) or "op"


def settings(
    function: Callable[..., Any], name: str, args: Sequence[Any], kwargs: dict[str, Any]
) -> dict[str, Attribute]:
    """The arguments that are not tensors."""
    if name in ("getitem", "setitem") and len(args) > 1:
        named = {"index": f"[{_index(args[1])}]", **dict(zip(["value"], args[2:]))}
    else:
        kinds = tuple(_kind(value) for value in args)
        names = _argument_names(function, name, kinds)
        if names and names[-1] in _VARIADIC and kinds[len(names) - 1 :][:1] == ("int",):
            args = [*args[: len(names) - 1], args[len(names) - 1 :]]
        names += tuple(f"arg{index}" for index in range(len(names), len(args)))
        named = dict(zip(names, args)) | kwargs
    return {
        key: attribute
        for key, value in named.items()
        if key != "device" and not key.startswith("_")
        if (attribute := _attribute(value)) is not None
    }


def _kind(value: object) -> str:
    return "Tensor" if operands(value) else type(value).__name__


@functools.lru_cache(maxsize=1024)
def _argument_names(
    function: Callable[..., Any], name: str, kinds: tuple[str, ...]
) -> tuple[str, ...]:
    if getattr(function, "__name__", "").endswith("__") and len(kinds) == 2:
        return "self", "other"
    if inspect.isfunction(function):
        code = getattr(inspect.unwrap(function), "__code__", None)
        if code and code.co_argcount:
            return tuple(code.co_varnames[: code.co_argcount])
    best: tuple[tuple[int, int], tuple[str, ...]] = ((-len(kinds) - 1, 0), ())
    for schema in _schemas(function, name):
        arguments = [
            argument for argument in schema.arguments if not argument.kwarg_only
        ]
        misfits = sum(
            not _fits(kind, str(a.real_type)) for kind, a in zip(kinds, arguments)
        )
        score = (-misfits, min(len(arguments), len(kinds)))
        if score > best[0]:
            best = (score, tuple(argument.name for argument in arguments))
    return best[1]


def _schemas(function: Callable[..., Any], name: str) -> list[Any]:
    if schema := getattr(function, "_schema", None):
        return [schema]
    qualified = getattr(function, "_qualified_op_name", f"aten::{name}")
    return list(torch._C._jit_get_schemas_for_operator(qualified))


def _fits(kind: str, declared: str) -> bool:
    if kind == "NoneType":
        return "Optional" in declared
    if kind in ("Tensor", "dtype", "str", "device"):
        return {"dtype": "ScalarType", "device": "Device"}.get(kind, kind) in declared
    return not any(
        word in declared for word in ("Tensor", "ScalarType", "Device", "str")
    )


def _index(index: object) -> str:
    if isinstance(index, tuple):
        return ", ".join(map(_index, index))
    if isinstance(index, slice):
        parts = [index.start, index.stop] + ([] if index.step is None else [index.step])
        return ":".join("" if part is None else _index(part) for part in parts)
    if index is Ellipsis:
        return "..."
    return "tensor" if operands(index) else str(index)


def _attribute(value: object) -> Attribute | None:
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else str(value)
    if isinstance(value, float):
        return value if abs(value) < 3e38 else str(value)
    if isinstance(value, str | torch.dtype | complex):
        return str(value).removeprefix("torch.")[:_MAX_TEXT]
    if isinstance(value, list | tuple) and 0 < len(value) <= _MAX_ITEMS:
        if all(isinstance(item, int) and abs(item) < 2**63 for item in value):
            return [int(item) for item in value]
        if all(isinstance(item, int | float) for item in value):
            return [float(item) for item in value]
    return None
