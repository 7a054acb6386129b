"""Undoes writes to tensors older than the pass. Only what is written is copied."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..memory import Region, storage_of
from ..nested import operands


class Undo:
    """Each step is undone, in reverse order, when `stack` closes."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._new = WeakIdKeyDictionary()
        self._saved_tensors = WeakIdKeyDictionary()
        self._saved_bytes: set[tuple[int, int, int]] = set()
        self._generators: set[int] = set()

    def note_new(
        self, results: list[torch.Tensor], sources: list[torch.Tensor]
    ) -> None:
        """Notes which of an op's results have memory of their own."""
        old = [_owner(source) for source in sources]
        for owner in map(_owner, results):
            if not any(owner is other for other in old):
                self._new[owner] = True

    def before_kernel(
        self,
        kernel: Any,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        written: list[torch.Tensor],
    ) -> None:
        for value in *args, *kwargs.values():
            if isinstance(value, torch.Generator):
                self._save_generator(value)
        if "_norm" in kernel.__name__:  # These do not declare what they write.
            named = zip(kernel._schema.arguments, args)
            statistics = [value for item, value in named if "running_" in item.name]
            written = written + operands(statistics)
        for tensor in written:
            if _owner(tensor) not in self._new:
                self.before_change_of_layout(tensor)
                if torch.Tag.inplace_view not in kernel.tags:
                    self.save_values(tensor)

    def save_values(self, tensor: torch.Tensor) -> None:
        if tensor.is_meta or torch.nn.parameter.is_lazy(tensor):
            return
        if (storage := storage_of(tensor)) is None:
            self._stack.callback(tensor.data.copy_, tensor.data.clone())
            return
        region = Region.of(tensor)
        key = (id(storage), region.start, region.length)
        if key not in self._saved_bytes and region.length:
            self._saved_bytes.add(key)
            view = torch.empty(0, dtype=torch.uint8, device=tensor.device)
            view.set_(storage, region.start, (region.length,), (1,))
            self._stack.callback(_restore_bytes, view, view.clone())

    def before_change_of_layout(self, tensor: torch.Tensor) -> None:
        """Saves the shape, the storage that `.data` names, and the count of writes."""
        if _owner(tensor) in self._new or tensor in self._saved_tensors:
            return
        self._saved_tensors[tensor] = True
        if storage_of(tensor) is not None:
            self._stack.callback(_restore_layout, tensor, tensor.data)
        if not torch.nn.parameter.is_lazy(tensor) and not tensor.is_inference():
            # A pending backward pass refuses a tensor whose count has moved.
            self._stack.enter_context(
                torch.autograd.grad_mode._unsafe_preserve_version_counter(tensor)
            )

    def _save_generator(self, generator: Any) -> None:
        if generator._cdata not in self._generators:
            self._generators.add(generator._cdata)
            self._stack.callback(generator.set_state, generator.get_state())


def _owner(tensor: torch.Tensor) -> object:
    storage = storage_of(tensor)
    return tensor if storage is None else storage


def _restore_bytes(view: torch.Tensor, saved: torch.Tensor) -> None:
    # Unchanged memory can be a file that is mapped read-only.
    if not torch.equal(view, saved):
        with torch.inference_mode(view.is_inference()):
            view.copy_(saved)


def _restore_layout(tensor: torch.Tensor, old: torch.Tensor) -> None:
    if storage_of(tensor) is not storage_of(old) or Region.of(tensor) != Region.of(old):
        tensor.data = old
