"""Undoes writes to tensors that are older than the pass. Only what is written is copied."""

from contextlib import ExitStack

import torch
from torch.utils.weak import WeakIdKeyDictionary

from .memory import Region, storage_of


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

    def before_write(self, tensor: torch.Tensor) -> None:
        if _owner(tensor) not in self._new:
            self.before_change_of_layout(tensor)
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
        """For `unsqueeze_`, `resize_` or an assignment to `.data`, and the count of writes."""
        if _owner(tensor) in self._new or tensor in self._saved_tensors:
            return
        self._saved_tensors[tensor] = True
        if storage_of(tensor) is not None:
            self._stack.callback(_restore_layout, tensor, tensor.data)
        if not torch.nn.parameter.is_lazy(tensor) and not tensor.is_inference():
            # A pending backward pass refuses a tensor whose count has moved.
            self._stack.enter_context(
                torch.autograd._unsafe_preserve_version_counter(tensor)
            )

    def before_draw(self, generator: torch.Generator) -> None:
        if generator._cdata not in self._generators:  # type: ignore[attr-defined]
            self._generators.add(generator._cdata)  # type: ignore[attr-defined]
            self._stack.callback(generator.set_state, generator.get_state())


def _owner(tensor: torch.Tensor) -> object:
    storage = storage_of(tensor)
    return tensor if storage is None else storage


def _restore_bytes(view: torch.Tensor, saved: torch.Tensor) -> None:
    if not torch.equal(
        view, saved
    ):  # The memory can be a file that is mapped read-only.
        with torch.inference_mode(view.is_inference()):
            view.copy_(saved)


def _restore_layout(tensor: torch.Tensor, old: torch.Tensor) -> None:
    if storage_of(tensor) is not storage_of(old) or Region.of(tensor) != Region.of(old):
        tensor.data = old
