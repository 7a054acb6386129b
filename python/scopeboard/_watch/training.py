"""Joins passes and optimizer steps into the steps of a training, and logs those that are due."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING

from torch import Tensor, nn
from torch.optim import Optimizer

from . import activations
from .activations import Activations
from .blame import Culprit
from .clock import Clock
from .hooks import Guard
from .names import unwrap
from .non_finite import Detector
from .optimizers import Optimizers
from .parameters import Fingerprint, Update, Weight, weights_of
from .passes import Backward, Pass, Passes

if TYPE_CHECKING:
    from .._writer import SummaryWriter

_LAYERS = "layers"


class Training:
    """It refers to no module strongly, so that the model can be collected."""

    def __init__(
        self,
        writer: SummaryWriter,
        model: nn.Module,
        clock: Clock,
        histograms: bool,
        guard: Guard,
    ) -> None:
        self._writer, self._clock, self._histograms = writer, clock, histograms
        self._model = weakref.ref(unwrap(model))
        self._model_name = type(unwrap(model)).__name__
        self._weights: list[Weight] = []
        self._probed: list[Weight] = []
        self._call_order: dict[str, int] = {}
        # This step's activations, and whether each has had its backward pass.
        self._measured: dict[Activations, bool] = {}
        self._update: tuple[Update, int] | None = None
        self._last_gradient: tuple[Tensor, weakref.ref[Tensor], int] | None = None
        self._by_hand: Fingerprint | None = None
        self._has_checked_gradients = False
        self._step = 0
        self._detector = Detector(self._report)
        self._passes = Passes(model, self, guard)
        self._optimizers = Optimizers(self, guard)

    def finish(self) -> None:
        self._end_step_by_hand()
        self._detector.finish()

    def remove(self) -> None:
        self._passes.remove()
        self._optimizers.remove()
        self._weights, self._probed, self._measured = [], [], {}
        self._update = self._last_gradient = self._by_hand = None

    def weight_ids(self) -> set[int]:
        self._find_weights()
        return {id(weight.tensor) for weight in self._weights}

    def _find_weights(self) -> None:
        model = self._model()
        self._weights = [] if model is None else weights_of(model)
        # On an accelerator, where launching an op is what costs, a bias stands for its layer.
        biased = {
            it.module for it in self._weights if it.tensor.dim() == 1 and _trains(it)
        }
        self._probed = [
            weight
            for weight in self._weights
            if weight.tensor.is_cpu
            or weight.tensor.dim() == 1
            or weight.module not in biased
        ]
        self._probed.sort(key=lambda weight: self._position(weight.module))

    def _position(self, module: str) -> int:
        """A module that is never called itself takes the place of its parent."""
        while module and module not in self._call_order:
            module = module.rpartition(".")[0]
        return self._call_order.get(module, -1) if module else -1

    def on_forward_start(self) -> Activations | None:
        self._optimizers.on_forward()
        self._detector.poll()
        self._end_step_by_hand()
        self._drop_unused_gradients()
        is_due = self._clock.is_due(_LAYERS, self._clock.now())
        return (
            Activations(self._histograms)
            if is_due and not self._optimizers.is_updating
            else None
        )

    def on_forward_end(self, ended: Pass, outputs: list[Tensor] | None) -> None:
        if ended.activations is not None and outputs is not None:
            # A pass in eval mode counts only if it is trained on.
            if ended.is_training:
                self._measured[ended.activations] = False
            for output in ended.activations.outputs:
                self._call_order.setdefault(output.name, len(self._call_order))
        self._detector.check_output(ended, outputs, self._step_of_pass())

    def _step_of_pass(self) -> int:
        return self._step if self._optimizers.is_updating else self._clock.now()

    def on_backward_start(self) -> None:
        self._drop_unused_gradients()

    def on_backward_end(self, backward: Backward) -> None:
        if not self._weights:
            self._find_weights()
        self._measured.update(
            {it.activations: True for it in backward.passes if it.activations}
        )
        step = self._step_of_pass()
        self._detector.check_gradients(self._probed, backward, step)
        self._has_checked_gradients = True
        last = next(
            (it.tensor for it in reversed(self._probed) if it.tensor.grad is not None),
            None,
        )
        if last is None or last.grad is None:
            return
        self._last_gradient = last, weakref.ref(last.grad), last.grad._version
        if not self._optimizers.has_stepped:
            # Perhaps no optimizer will ever step, and then this is the last chance to measure.
            self._by_hand, self._update = Fingerprint(last), None
            self._detector.before_update()
            if self._clock.is_due(_LAYERS, step):
                ids = self.weight_ids()
                self._update = Update(self._weights, ids, self._histograms), step

    def _end_step_by_hand(self) -> None:
        if self._by_hand is not None and self._by_hand.has_changed():
            self._by_hand = self._last_gradient = None
            self._clock.update(frozenset(id(weight.tensor) for weight in self._weights))
            self.on_update_end()

    def _drop_unused_gradients(self) -> None:
        """Notices gradients that were cleared without an update, as after an overflow."""
        if self._last_gradient is None or self._optimizers.is_updating:
            return
        weight, gradient, version = self._last_gradient
        is_cleared = weight.grad is None
        if (
            weight.grad is not None
            and weight.grad is gradient()
            and weight.grad._version == version
        ):
            return
        self._last_gradient = None
        self._detector.wait()
        if self._detector.has_overflowed:
            self._clock.skip()
        if is_cleared or self._detector.has_overflowed:
            self._measured = {
                it: False for it, is_done in self._measured.items() if not is_done
            }

    def on_update_start(self, optimizer: Optimizer, updated: frozenset[int]) -> None:
        step = self._step = self._clock.update(updated)
        if not self._has_checked_gradients:
            self._detector.check_gradients(self._probed, None, step)
        self._has_checked_gradients = False
        self._update = self._last_gradient = self._by_hand = None
        self._detector.before_update()
        if not (self._clock.is_due(updated, step) or self._clock.is_due(_LAYERS, step)):
            return
        # GradScaler leaves it to a fused optimizer to unscale the gradients, or to skip the step.
        if getattr(optimizer, "found_inf", False):
            self._measured.clear()
            return
        self._clock.mark_logged(updated, step)
        self._find_weights()
        scale = getattr(optimizer, "grad_scale", None)
        is_first = self._clock.is_due(_LAYERS, step)
        self._update = (
            Update(self._weights, updated, self._histograms, scale, is_first),
            step,
        )

    def on_update_end(self) -> None:
        pending, self._update = self._update, None
        if pending is not None:
            self._log(*pending)
        self._measured.clear()
        self._passes.end_step()

    def _log(self, update: Update, step: int) -> None:
        passes = list(self._measured) if self._clock.is_due(_LAYERS, step) else []
        self._clock.mark_logged(_LAYERS, step)
        scalars = dict([*update.scalars(), *activations.scalars(passes)])
        for tag, value in scalars.items():
            self._writer.add_scalar(tag, value, step)
        self._log_histograms(
            [*update.histograms, *activations.histograms(passes)], step
        )
        broken = [
            it for it in self._weights if not math.isfinite(scalars.get(_tag(it), 0))
        ]
        if broken:
            self._detector.found_gradient(
                max(broken, key=lambda it: self._position(it.module)), step
            )

    def _log_histograms(
        self, histograms: Iterable[tuple[str, Tensor]], step: int
    ) -> None:
        for tag, values in histograms:
            values = values.cpu()
            finite = values[values.isfinite()]
            if finite.numel():
                self._writer.add_histogram(tag, finite, step)

    def _report(self, culprit: Culprit, step: int) -> None:
        is_outside = culprit.source in ("loss", "rank")
        name = (
            f"({culprit.source})" if is_outside else culprit.module or self._model_name
        )
        self._writer.add_text("first_non_finite_source", culprit.source, step)
        self._writer.add_text("first_non_finite", name, step)
        self._writer.flush()


def _trains(weight: Weight) -> bool:
    return weight.tensor.requires_grad


def _tag(weight: Weight) -> str:
    return f"grad_norm/{weight.name}"
