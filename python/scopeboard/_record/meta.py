"""Runs ops on the meta device, where tensors have shapes and no values.

A small meta tensor that depends on no weight, such as a mask or a list of positions, gets a shadow:
its real value on the CPU. A model that reads such a value takes the branch that it would really
take. Other values are guessed.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map
from torch.utils.weak import WeakIdKeyDictionary

from .memory import storage_of
from .nested import operands

_MAX_SHADOW_BYTES = 1 << 22
_MAX_GUESSED_ELEMENTS = 1 << 26
_READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def _on(
    device: str, convert: Callable[[torch.Tensor], torch.Tensor], value: Any
) -> Any:
    def move(item: Any) -> Any:
        if isinstance(item, torch.device):
            return torch.device(device)
        return convert(item) if isinstance(item, torch.Tensor) else item

    return tree_map(move, value)


def _to_meta(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor.is_meta else tensor.to("meta")


class MetaValues:
    def __init__(self) -> None:
        self._shadows = WeakIdKeyDictionary()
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
        tensors = operands((args, kwargs))
        known = all(
            not item.is_meta or self._shadow(item) is not None for item in tensors
        )
        leaves_meta = kwargs.get("device") not in (None, torch.device("meta"))
        if leaves_meta and name == "_to_copy":
            return kernel(self.value(args[0]), **kwargs)
        if any(not tensor.is_meta for tensor in written):
            return self._on_cpu(kernel, args, kwargs) if known else args[0]
        try:
            result = kernel(
                *_on("meta", _to_meta, args), **tree_map(_meta_operand, kwargs)
            )
        except (NotImplementedError, RuntimeError) as error:
            needs_values = isinstance(error, NotImplementedError) or _READS_VALUES & {
                *kernel.tags
            }
            if (
                not needs_values
                or sum(t.numel() for t in tensors) > _MAX_GUESSED_ELEMENTS
            ):
                raise
            return self._guess(kernel, args, kwargs, known)
        results = [tensor for tensor in operands(result) if tensor.is_meta]
        if name in ("all", "isfinite", "ne") and results:
            self._likely_true[results[0]] = True
        if kernel.is_view:
            return result
        computable = known and torch.Tag.nondeterministic_seeded not in kernel.tags
        if (
            computable
            and all(map(_is_small, results + written))
            and "empty" not in name
        ):
            if written and all(self._shadow(tensor) is not None for tensor in written):
                self._on_cpu(kernel, args, kwargs)
            elif results:
                for tensor, value in zip(
                    results, operands(self._on_cpu(kernel, args, kwargs))
                ):
                    self._remember(tensor, value)
        else:
            for tensor in written:
                self._shadows.pop(tensor.untyped_storage(), None)
        return result

    def remember_literal(self, tensor: torch.Tensor, value: torch.Tensor) -> None:
        if _is_small(tensor):
            self._remember(tensor, value)

    def value(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor's value on the CPU. If it is unknown, ones stand for it."""
        if not tensor.is_meta:
            return tensor
        shadow = self._shadow(tensor)
        if shadow is None:
            return torch.ones(tensor.shape, dtype=tensor.dtype, device="cpu")
        return shadow

    def _guess(
        self, kernel: Any, args: Any, kwargs: dict[str, Any], known: bool
    ) -> Any:
        is_item = kernel is torch.ops.aten._local_scalar_dense.default
        if not known and is_item and args[0].dtype == torch.bool:
            # Most such reads are checks, which pass: all is finite, and there is not any NaN.
            return args[0] in self._likely_true
        real = self._on_cpu(kernel, args, kwargs)

        def shadowed(value: torch.Tensor) -> torch.Tensor:
            tensor = _to_meta(value)
            if known or not value.is_floating_point():
                self.remember_literal(tensor, value)
            return tensor

        return _on("meta", shadowed, real)

    def _on_cpu(self, kernel: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        args, kwargs = _on("cpu", self.value, (args, kwargs))
        return kernel(*args, **kwargs)

    def _shadow(self, tensor: torch.Tensor) -> torch.Tensor | None:
        storage = storage_of(tensor)
        shadow = None if storage is None else self._shadows.get(storage)
        if shadow is None:
            return None
        view = torch.empty(0, dtype=tensor.dtype, device="cpu")
        return view.set_(shadow, tensor.storage_offset(), tensor.shape, tensor.stride())

    def _remember(self, tensor: torch.Tensor, value: torch.Tensor) -> None:
        storage = tensor.untyped_storage()
        self._shadows[storage] = torch.UntypedStorage(storage.nbytes(), device="cpu")
        shadow = self._shadow(tensor)
        if shadow is not None:
            shadow.copy_(value)


def _meta_operand(item: Any) -> Any:
    return _to_meta(item) if isinstance(item, torch.Tensor) else item


def _is_small(tensor: torch.Tensor) -> bool:
    storage = storage_of(tensor)
    return storage is not None and storage.nbytes() <= _MAX_SHADOW_BYTES
