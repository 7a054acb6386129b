"""Joins passes and optimizer steps into the steps of a training."""

from __future__ import annotations

import warnings
import weakref

from torch import Tensor, nn
from torch.optim import Optimizer

from .activations import Activations
from .clock import Clock
from .hooks import Guard
from .log import Log
from .non_finite import Detector
from .optimizers import Optimizers
from .passes import Backward, Pass, Passes
from .profiler import Profiler
from .update import Update
from .weights import Fingerprint, Weights

# What is logged once a step, however many optimizers take part in it.
_LAYERS = "layers"
# More than a GAN's critic takes between two steps of its generator.
_MAX_OTHER_STEPS = 25


class Training:
    """It refers to no module strongly, so that the model can be collected."""

    def __init__(
        self, model: nn.Module, log: Log, clock: Clock, profiler: Profiler, guard: Guard
    ) -> None:
        self._log, self._clock, self._profiler = log, clock, profiler
        self._weights = Weights(model)
        # This step's activations, and whether each has had its backward pass.
        self._measured: dict[Activations, bool] = {}
        self._update: Update | None = None
        self._update_step = 0
        self._last_gradient: _GradientState | None = None
        self._by_hand: Fingerprint | None = None
        self._has_checked_gradients = self._has_logged = False
        self._other_steps = 0
        self._detector = Detector(log.add_culprit)
        self._passes = Passes(model, self, guard)
        self._optimizers = Optimizers(self, guard)

    def finish(self) -> None:
        self._end_step_by_hand()
        self._detector.finish()
        self._profiler.finish()

    def remove(self) -> None:
        self._profiler.remove()
        self._passes.remove()
        self._optimizers.retire()
        self._weights.clear()
        self._measured.clear()
        self._update = self._last_gradient = self._by_hand = None

    def weight_ids(self) -> frozenset[int]:
        return frozenset(id(weight.tensor) for weight in self._weights.find())

    def weight_names(self) -> set[str]:
        return {weight.name for weight in self._weights.find()}

    def on_forward_start(self) -> Activations | None:
        self._optimizers.on_forward()
        self._detector.poll()
        self._end_step_by_hand()
        self._drop_unused_gradients()
        if self._optimizers.is_updating:
            return None
        is_due = self._clock.is_due(_LAYERS, self._clock.now())
        return Activations(self._log.has_histograms) if is_due else None

    def on_forward_end(self, ended: Pass, outputs: list[Tensor] | None) -> None:
        if ended.activations is not None and outputs is not None:
            # A pass in eval mode counts only once it is trained on.
            if ended.is_training:
                self._measured[ended.activations] = False
            self._weights.note_calls(it.name for it in ended.activations.outputs)
        self._detector.check_output(ended, outputs, self._step_of_pass())

    def _step_of_pass(self) -> int:
        return self._update_step if self._optimizers.is_updating else self._clock.now()

    def on_backward_start(self) -> None:
        self._drop_unused_gradients()

    def on_backward_end(self, backward: Backward) -> None:
        for reached in backward.passes:
            if reached.activations is not None:
                self._measured[reached.activations] = True
        step, probed = self._step_of_pass(), self._weights.probed()
        self._detector.check_gradients(probed, backward, step)
        self._has_checked_gradients = True
        for weight in reversed(probed):
            if (gradient := weight.tensor.grad) is not None:
                self._last_gradient = _GradientState(weight.tensor, gradient)
                if not self._optimizers.has_stepped:
                    self._prepare_step_by_hand(weight.tensor, step)
                break

    def _prepare_step_by_hand(self, weight: Tensor, step: int) -> None:
        """If no optimizer is going to step, this is the last chance to measure."""
        self._by_hand, self._update, self._update_step = Fingerprint(weight), None, step
        self._detector.before_update()
        if self._clock.is_due(_LAYERS, step):
            weights = self._weights.find()
            self._update = Update(weights, weights, self._log.has_histograms)

    def _end_step_by_hand(self) -> None:
        if self._by_hand is not None and self._by_hand.has_changed():
            self._by_hand = self._last_gradient = None
            self._clock.count_step()
            self.on_update_end()

    def _drop_unused_gradients(self) -> None:
        """Notices gradients that were cleared without an update, as after an overflow."""
        last = self._last_gradient
        if last is None or self._optimizers.is_updating or not last.has_changed():
            return
        self._last_gradient = None
        self._detector.wait()
        if self._detector.has_overflowed:
            self._clock.count_step()
        if last.weight.grad is None or self._detector.has_overflowed:
            waiting = [it for it, is_done in self._measured.items() if not is_done]
            self._measured = dict.fromkeys(waiting, False)

    def on_update_start(self, optimizer: Optimizer, updated: frozenset[int]) -> None:
        is_new_step, step = self._clock.count_update(updated)
        if is_new_step and not self._has_checked_gradients:
            self._detector.check_gradients(self._weights.probed(), None, step)
        self._has_checked_gradients, self._update_step = False, step
        self._update = self._last_gradient = self._by_hand = None
        self._detector.before_update()
        is_first = self._clock.is_due(_LAYERS, step)
        if not (is_first or self._clock.is_due(updated, step)):
            return
        # GradScaler leaves it to a fused optimizer to unscale, or to skip the step.
        if getattr(optimizer, "found_inf", False):
            return
        self._clock.mark_logged(updated, step)
        weights = self._weights.find() if is_first else self._weights.all
        self._update = Update(
            weights if is_first else [],
            [weight for weight in weights if id(weight.tensor) in updated],
            self._log.has_histograms,
            getattr(optimizer, "grad_scale", None),
        )

    def on_other_step(self) -> None:
        has_unused_gradients = self._by_hand is not None
        self._other_steps += has_unused_gradients
        if has_unused_gradients and self._other_steps == _MAX_OTHER_STEPS:
            warnings.warn(
                f"watch has logged nothing in {_MAX_OTHER_STEPS} optimizer steps: the model "
                "gets gradients, but its weights do not change. Was the optimizer "
                "built on the parameters of another model?",
                RuntimeWarning,
                stacklevel=2,
            )

    def on_update_end(self) -> None:
        self._other_steps = 0
        update, self._update, step = self._update, None, self._update_step
        if update is not None:
            is_first = self._clock.is_due(_LAYERS, step)
            self._clock.mark_logged(_LAYERS, step)
            self._log.add_step(update, list(self._measured) if is_first else [], step)
            self._weights.note_trained(update.trained)
            # In the very first step, another optimizer may yet have its turn.
            if is_first and self._has_logged:
                self._log.add_left_out(self._weights.left_out(), step)
            self._has_logged = True
            if update.broken:
                self._detector.found_gradient(update.broken[-1], step)
        self._measured.clear()
        self._passes.end_step()
        self._profiler.end_step()


class _GradientState:
    def __init__(self, weight: Tensor, gradient: Tensor) -> None:
        self.weight = weight
        self._gradient, self._version = weakref.ref(gradient), gradient._version

    def has_changed(self) -> bool:
        now = self.weight.grad
        return (
            now is None or now is not self._gradient() or now._version != self._version
        )
