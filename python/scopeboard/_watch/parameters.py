"""Measures a model's weights, their gradients and their updates."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .names import join, named_modules
from .tensors import norms, sample, to_floats, values_of


@dataclass(frozen=True, eq=False)
class Weight:
    name: str
    module: str
    tensor: Tensor


def weights_of(model: nn.Module) -> list[Weight]:
    """A tied weight is listed once, under its first name. Quantised weights are left out."""
    found: dict[int, Weight] = {}
    for path, module in named_modules(model):
        for name, tensor in module.named_parameters(recurse=False):
            if (
                nn.parameter.is_lazy(tensor)
                or tensor.is_meta
                or tensor.element_size() == 1
            ):
                continue
            if tensor.is_floating_point() or tensor.is_complex():
                found.setdefault(id(tensor), Weight(join(path, name), path, tensor))
    return list(found.values())


class Update:
    """The state of some weights just before a step changes them."""

    def __init__(
        self,
        weights: list[Weight],
        updated: Collection[int],
        histograms: bool,
        loss_scale: Tensor | None = None,
        is_first: bool = True,
    ) -> None:
        """`updated` holds the ids of the tensors that the step may change. The first update of a
        step also logs the sizes of all the others."""
        gradients = {
            weight: values_of(weight.tensor.grad)
            for weight in weights
            if id(weight.tensor) in updated and weight.tensor.grad is not None
        }
        self._weights = weights if is_first else list(gradients)
        values = [values_of(weight.tensor) for weight in self._weights]
        self._norms = norms([*values, *gradients.values()])
        self._before = {weight: weight.tensor.detach().clone() for weight in gradients}
        self._loss_scale, self._is_first = loss_scale, is_first
        self.histograms: list[tuple[str, Tensor]] = []
        if histograms:
            for weight, tensor in zip(weights if is_first else [], values):
                self.histograms.append((f"weights/{weight.name}", sample(tensor)))
            for weight, tensor in gradients.items():
                scale = 1.0 if loss_scale is None else loss_scale.to(tensor.device)
                self.histograms.append(
                    (f"gradients/{weight.name}", sample(tensor) / scale)
                )

    def scalars(self) -> Iterator[tuple[str, float]]:
        """Call this once, after the step."""
        changes = [
            values_of(old.sub_(it.tensor.detach())) for it, old in self._before.items()
        ]
        values = iter(to_floats([*self._norms, *norms(changes)]))
        sizes = {weight: next(values) for weight in self._weights}
        scale = 1.0 if self._loss_scale is None else float(self._loss_scale)
        if self._is_first:
            yield from (
                (f"weight_norm/{weight.name}", size) for weight, size in sizes.items()
            )
        for weight in self._before:
            yield f"grad_norm/{weight.name}", next(values) / (scale or math.nan)
        for weight, change in zip(self._before, values):
            if sizes[weight] != 0:
                yield f"update_ratio/{weight.name}", change / sizes[weight]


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
