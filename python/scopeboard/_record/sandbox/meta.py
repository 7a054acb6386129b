"""Runs ops on the meta device, where tensors have shapes and no values.

A small meta tensor that depends on no weight, such as a mask or a list of positions,
gets a shadow: its real value on the CPU. A model that reads such a value takes the
branch that it would really take. Other values are guessed.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..memory import storage_of
from ..nested import operands

_MAX_SHADOW_BYTES = 1 << 22
_MAX_GUESSED_ELEMENTS = 1 << 26
_RANDOM = torch.Tag.nondeterministic_seeded


def _on(
    device: str, convert: Callable[[torch.Tensor], torch.Tensor], value: Any
) -> Any:
    """The arguments or results of a kernel, on this device. A pytree is much slower."""
    if isinstance(value, torch.Tensor):
        return convert(value)
    if isinstance(value, torch.device):
        return torch.device(device)
    if isinstance(value, dict):
        return {key: _on(device, convert, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_on(device, convert, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def _to_meta(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor.is_meta else tensor.to("meta")


class MetaValues:
    def __init__(self) -> None:
        self._shadows: Any = WeakIdKeyDictionary()
        """The CPU storage that stands for each meta storage, with the same layout."""
        self._likely_true = WeakIdKeyDictionary()

    def run(
        self,
        kernel: Any,
        args: Any,
        kwargs: dict[str, Any],
        written: list[torch.Tensor],
    ) -> Any:
        name = kernel.overloadpacket.__name__
        if name == "_to_copy" and str(kwargs.get("device") or "meta") != "meta":
            return kernel(self.value(args[0]), **kwargs)
        tensors = operands((args, kwargs))
        known = all(self._is_known(tensor) for tensor in tensors)
        if any(not tensor.is_meta for tensor in written):
            return self._on_cpu(kernel, args, kwargs) if known else args[0]
        try:
            meta_args, meta_kwargs = _on("meta", _to_meta, (args, kwargs))
            result = kernel(*meta_args, **meta_kwargs)
        except RuntimeError:
            # It needs values, or has no meta kernel. A real error recurs on the CPU.
            if sum(tensor.numel() for tensor in tensors) > _MAX_GUESSED_ELEMENTS:
                raise
            return self._guess(kernel, args, kwargs, known)
        results = [tensor for tensor in operands(result) if tensor.is_meta]
        if name == "all" or (
            name in ("bitwise_not", "logical_not") and args[0] not in self._likely_true
        ):
            self._likely_true[results[0]] = True
        if kernel.is_view or torch.Tag.inplace_view in kernel.tags:
            return result
        is_arbitrary = "empty" in name or _RANDOM in kernel.tags
        if not known or is_arbitrary or not all(map(_is_small, results)):
            for tensor in written:
                self._shadows.pop(tensor.untyped_storage(), None)
        elif written:
            self._on_cpu(kernel, args, kwargs)
        else:
            values = operands(self._on_cpu(kernel, args, kwargs))
            for tensor, value in zip(results, values):
                self.remember(tensor, value)
        return result

    def remember(self, tensor: torch.Tensor, value: torch.Tensor) -> None:
        if _is_small(tensor) and tensor.shape == value.shape:
            storage = tensor.untyped_storage()
            memory = torch.zeros(storage.nbytes(), dtype=torch.uint8, device="cpu")
            self._shadows[storage] = memory.untyped_storage()
            self.value(tensor).copy_(value)

    def value(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor's value on the CPU. If it is unknown, ones stand for it."""
        if not tensor.is_meta:
            return tensor
        if not self._is_known(tensor):
            return torch.ones(tensor.shape, dtype=tensor.dtype, device="cpu")
        return torch.empty(0, dtype=tensor.dtype, device="cpu").set_(
            self._shadows[tensor.untyped_storage()],
            tensor.storage_offset(),
            tensor.shape,
            tensor.stride(),
        )

    def _is_known(self, tensor: torch.Tensor) -> bool:
        if not tensor.is_meta:
            return True
        storage = storage_of(tensor)
        return storage is not None and storage in self._shadows

    def _guess(
        self, kernel: Any, args: Any, kwargs: dict[str, Any], known: bool
    ) -> Any:
        is_item = kernel is torch.ops.aten._local_scalar_dense.default
        if not known and is_item and args[0].dtype == torch.bool:
            # Most such reads are checks that pass: all is finite, and not any is NaN.
            return args[0] in self._likely_true
        real = self._on_cpu(kernel, args, kwargs)

        def shadowed(value: torch.Tensor) -> torch.Tensor:
            tensor = _to_meta(value)
            if known or not value.is_floating_point():
                self.remember(tensor, value)
            return tensor

        return _on("meta", shadowed, real)

    def _on_cpu(self, kernel: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        args, kwargs = _on("cpu", self.value, (args, kwargs))
        return kernel(*args, **kwargs)


def _is_small(tensor: torch.Tensor) -> bool:
    storage = storage_of(tensor)
    return storage is not None and storage.nbytes() <= _MAX_SHADOW_BYTES
