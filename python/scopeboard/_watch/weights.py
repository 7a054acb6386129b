"""Lists a model's weights, in the order in which its forward pass uses them."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .names import join, named_modules, unwrap
from .tensors import values_of


@dataclass(frozen=True, eq=False)
class Weight:
    name: str
    module: str
    tensor: Tensor


class Weights:
    def __init__(self, model: nn.Module) -> None:
        self._model = weakref.ref(unwrap(model))
        self._call_order: dict[str, int] = {}
        self._probed: list[Weight] = []
        self._trained: set[str] = set()
        self.all: list[Weight] = []
        """As `find` last found them."""

    def note_calls(self, modules: Iterable[str]) -> None:
        for module in modules:
            self._call_order.setdefault(module, len(self._call_order))

    def note_trained(self, weights: Iterable[Weight]) -> None:
        self._trained.update(weight.name for weight in weights)

    def left_out(self) -> list[Weight]:
        """The weights that are meant to train, and that no logged step has trained: those with
        a gradient, and those that run before any that train, as behind a `detach`. Any other
        may only lie on a branch that the loss does not use."""
        found, is_before_trained = [], bool(self._trained)
        for weight in self.all:
            has_run = weight.module in self._call_order and weight.name.endswith(
                ("weight", "bias")
            )
            if weight.name in self._trained:
                is_before_trained = False
            elif weight.tensor.requires_grad and (
                weight.tensor.grad is not None or (is_before_trained and has_run)
            ):
                found.append(weight)
        return found

    def find(self) -> list[Weight]:
        """A tied weight is listed once, under its first name."""
        found: dict[int, Weight] = {}
        model = self._model()
        for path, module in [] if model is None else named_modules(model):
            for name, tensor in module._parameters.items():
                if (
                    tensor is not None
                    and id(tensor) not in found
                    and _has_numbers(tensor)
                ):
                    found[id(tensor)] = Weight(join(path, name), path, tensor)
        self.all = sorted(found.values(), key=self._position)
        vectors = (it for it in self.all if it.tensor.dim() == 1)
        biased = {it.module for it in vectors if it.tensor.requires_grad}
        self._probed = [
            it
            for it in self.all
            if it.tensor.is_cpu or it.tensor.dim() == 1 or it.module not in biased
        ]
        return self.all

    def probed(self) -> list[Weight]:
        """The weights whose gradients are checked at every step. On an accelerator, where
        launching an op is what costs, a bias stands for its layer."""
        if not self._probed:
            self.find()
        return self._probed

    def _position(self, weight: Weight) -> int:
        """A module that is never called itself takes the place of its parent."""
        module = weight.module
        while module and module not in self._call_order:
            module = module.rpartition(".")[0]
        return self._call_order[module] if module else -1

    def clear(self) -> None:
        self.all, self._probed = [], []


def _has_numbers(tensor: Tensor) -> bool:
    """False for a weight that is not yet made, or is quantised."""
    if nn.parameter.is_lazy(tensor) or tensor.is_meta or tensor.element_size() == 1:
        return False
    return tensor.is_floating_point() or tensor.is_complex()


class Fingerprint:
    """Tells whether a weight has changed, for loops that update weights by hand."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor, self._version = tensor, tensor._version
        self._start = self._read().clone()

    def _read(self) -> Tensor:
        return values_of(self._tensor).reshape(-1)[:4096]

    def has_changed(self) -> bool:
        # A write through `.data` does not raise the version.
        if self._tensor._version != self._version:
            return True
        now = self._read().to(self._start)
        return not torch.allclose(now, self._start, rtol=0, atol=0, equal_nan=True)
