"""Which bytes a tensor covers, to tell whether a write to it changes another."""

from typing import NamedTuple

import torch
from torch._C import _functorch


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor inside the wrappers of `vmap` and its kin."""
    while _functorch.is_functorch_wrapped_tensor(tensor):
        tensor = _functorch.get_unwrapped(tensor)
    return tensor


def storage_of(tensor: torch.Tensor) -> torch.UntypedStorage | None:
    """None for a sparse, nested or lazy tensor, and for one that wraps others."""
    if (
        tensor.layout != torch.strided
        or tensor.is_nested
        or torch.nn.parameter.is_lazy(tensor)
        or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    ):
        return None
    return plain(tensor).untyped_storage()


class Region(NamedTuple):
    """A strided part of a storage, in bytes."""

    start: int
    axes: tuple[tuple[int, int], ...]
    """The stride and size of each axis. The last axis is the bytes of an element."""

    @staticmethod
    def of(tensor: torch.Tensor) -> "Region":
        tensor = plain(tensor)
        width = tensor.element_size()
        axes = [
            (stride * width, size)
            for stride, size in zip(tensor.stride(), tensor.shape)
        ]
        return Region(int(tensor.storage_offset()) * width, (*axes, (1, width)))

    @property
    def length(self) -> int:
        """From the first byte to the last, with the gaps."""
        if any(size == 0 for _, size in self.axes):
            return 0
        return 1 + sum(stride * (size - 1) for stride, size in self.axes)

    def overlaps(self, other: "Region") -> bool:
        """True if they share a byte, and for a few unusual pairs that do not."""
        end = min(self.start + self.length, other.start + other.length)
        if end <= max(self.start, other.start):
            return False
        # Two columns of a matrix interleave, but are apart modulo the stride of a row.
        for period in {stride for stride, _ in self.axes + other.axes if stride > 1}:
            gap = (other.start - self.start) % period
            if (
                self._length_modulo(period)
                <= gap
                <= period - other._length_modulo(period)
            ):
                return False
        return True

    def _length_modulo(self, period: int) -> int:
        return 1 + sum(stride % period * (size - 1) for stride, size in self.axes)
