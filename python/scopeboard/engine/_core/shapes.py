"""Static shapes, as TensorFlow 1 shows them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any


def _arithmetic(
    function: Callable[[int, int], int], reflected: bool = False
) -> Callable[[Dimension, Any], Any]:
    def method(self: Dimension, other: Any) -> Any:
        if not isinstance(other, int | Dimension):
            return NotImplemented
        left, right = self.value, Dimension(other).value
        if left is None or right is None:
            return Dimension(None)
        return Dimension(function(right, left) if reflected else function(left, right))

    return method


class Dimension:
    """The size of an axis. `value` is None if it is not known."""

    def __init__(self, value: Any) -> None:
        value = value.value if isinstance(value, Dimension) else value
        self.value: int | None = None if value is None else operator.index(value)
        if self.value is not None and self.value < 0:
            raise ValueError(f"Dimension {self.value} must be >= 0")

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError(
                "the size of this axis is not known until the graph runs: use tf.shape"
            )
        return self.value

    def __eq__(self, other: object) -> bool:
        return self.value == (other.value if isinstance(other, Dimension) else other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __lt__(self, other: Any) -> bool:
        return int(self) < int(other)

    def __le__(self, other: Any) -> bool:
        return int(self) <= int(other)

    def __gt__(self, other: Any) -> bool:
        return int(self) > int(other)

    def __ge__(self, other: Any) -> bool:
        return int(self) >= int(other)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(operator.sub, reflected=True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, reflected=True)
    __mod__ = _arithmetic(operator.mod)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)


class TensorShape:
    """A list of sizes, or None if even the rank is not known."""

    def __init__(self, dims: Any) -> None:
        if isinstance(dims, TensorShape):
            dims = dims._sizes
        elif dims is not None and not hasattr(dims, "__iter__"):
            dims = [dims]
        self._sizes: list[int | None] | None = (
            None if dims is None else [Dimension(dim).value for dim in dims]
        )

    @property
    def ndims(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    rank = ndims

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self._sizes is None else list(self)

    def as_list(self) -> list[int | None]:
        if self._sizes is None:
            raise ValueError("as_list() is not defined on an unknown TensorShape.")
        return list(self._sizes)

    def is_fully_defined(self) -> bool:
        return self._sizes is not None and None not in self._sizes

    def num_elements(self) -> int | None:
        return math.prod(map(int, self)) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        own, theirs = self._sizes, TensorShape(other)._sizes
        if own is None or theirs is None:
            return True
        return len(own) == len(theirs) and all(
            None in pair or pair[0] == pair[1] for pair in zip(own, theirs, strict=True)
        )

    def __len__(self) -> int:
        return len(self.as_list())

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __iter__(self) -> Iterator[Dimension]:
        return map(Dimension, self.as_list())

    def __getitem__(self, key: int | slice) -> Any:
        found = None if self._sizes is None else self._sizes[key]
        return TensorShape(found) if isinstance(key, slice) else Dimension(found)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TensorShape | list | tuple)
            and self._sizes == TensorShape(other)._sizes
        )

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"

    def __str__(self) -> str:
        if self._sizes is None:
            return "<unknown>"
        return f"({', '.join(map(str, self))}{',' if len(self) == 1 else ''})"
