"""Measures weights, their gradients, and how a step changes them."""

from __future__ import annotations

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from .tensors import norms, sample, to_floats, values_of
from .weights import Weight

# Of weights that take more bytes than this in all, only a sample is copied.
_MAX_COPY = 1 << 30


class Update:
    """The state of some weights just before a step."""

    def __init__(
        self,
        listed: list[Weight],
        updated: list[Weight],
        histograms: bool,
        loss_scale: Tensor | None = None,
    ) -> None:
        """Of `listed`, the values are logged. Of `updated`, the gradients and the changes."""
        self._listed, self._loss_scale = listed, loss_scale
        found = ((weight, weight.tensor.grad) for weight in updated)
        gradients = {weight: values_of(it) for weight, it in found if it is not None}
        values = {weight: values_of(weight.tensor) for weight in {*listed, *gradients}}
        self.trained = list(gradients)
        self._is_sampled = sum(values[it].nbytes for it in gradients) > _MAX_COPY
        self._before = [values[weight] for weight in gradients]
        if self._is_sampled:
            self._before = [sample(tensor) for tensor in self._before]
        elif self._before:
            self._before = list(torch._foreach_mul(self._before, 1))
        sizes = dict(zip(values, norms(list(values.values()))))
        self._norms = [sizes[weight] for weight in listed]
        self._norms += norms(list(gradients.values()))
        self._norms += (
            norms(self._before)
            if self._is_sampled
            else map(sizes.__getitem__, gradients)
        )
        self.broken: list[Weight] = []
        """After `scalars`: the weights whose gradient was not finite."""
        self.histograms: list[tuple[str, Tensor]] = []
        if histograms:
            for weight in listed:
                self.histograms.append(
                    (f"weights/{weight.name}", sample(values[weight]))
                )
            for weight, gradient in gradients.items():
                scale = 1.0 if loss_scale is None else loss_scale.to(gradient.device)
                unscaled = sample(gradient) / scale
                self.histograms.append((f"gradients/{weight.name}", unscaled))

    def scalars(self) -> Iterator[tuple[str, float]]:
        """Call this once, after the step."""
        after = [values_of(weight.tensor) for weight in self.trained]
        if after:
            torch._foreach_sub_(
                self._before, list(map(sample, after)) if self._is_sampled else after
            )
        values = iter(to_floats([*self._norms, *norms(self._before)]))
        scale = 1.0 if self._loss_scale is None else float(self._loss_scale)
        for weight in self._listed:
            yield f"weight_norm/{weight.name}", next(values)
        for weight in self.trained:
            gradient = next(values) / (scale or math.nan)
            if not math.isfinite(gradient):
                self.broken.append(weight)
            yield f"grad_norm/{weight.name}", gradient
        sizes = [next(values) for _ in self.trained]
        for weight, size, change in zip(self.trained, sizes, values):
            if size != 0:
                yield f"update_ratio/{weight.name}", change / size
