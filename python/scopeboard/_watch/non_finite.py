"""Notices NaN and infinity at every step, from the model's output and a slice of its gradients.

Each check is copied to the CPU in the background, and judged in order once it has arrived.
"""

from __future__ import annotations

import gc
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor

from .blame import Culprit, blame_gradient, blame_output
from .names import instances_of
from .passes import Backward, Pass
from .replay import Call
from .tensors import HostCopy, edges, is_finite, look_finite, total, values_of
from .weights import Weight

# After this many overflows in a row, GradScaler's default scale has fallen to 1/16.
_MAX_SKIPPED_STEPS = 20


@dataclass
class _Check:
    values: HostCopy
    judge: Callable[[Tensor], None]
    needs_weights: bool


@dataclass
class _Overflow:
    """Non-finite gradients under loss scaling. They do no harm if their step is skipped."""

    culprit: Culprit
    step: int
    weights: list[Weight]
    streak_start: int


class Detector:
    def __init__(self, report: Callable[[Culprit, int], None]) -> None:
        self._report = report
        self._checks: deque[_Check] = deque()
        self._overflow: _Overflow | None = None
        self._is_float16 = False
        self._is_done = False

    @property
    def has_overflowed(self) -> bool:
        """Whether the last gradients that were judged are too large for their loss scale."""
        return self._overflow is not None

    def check_output(
        self, ended: Pass, outputs: list[Tensor] | None, step: int
    ) -> None:
        if self._is_done or ended.call is None:
            return
        self._is_float16 = ended.call.is_float16
        if outputs is None:
            if culprit := blame_output(ended.call):
                self._found(culprit, step)
            return
        # An output without a gradient may be a metric, for which NaN can be the right answer.
        checked = [output for output in outputs if output.requires_grad]
        if not checked and ended.call.entry.weight is not None:
            checked = outputs[:1]
        highest = [values_of(output).amax() for output in checked]
        if not highest or all(it.is_cpu and it.item() < math.inf for it in highest):
            return
        values = HostCopy([it.reshape(1) for it in highest])
        judge = partial(self._judge_output, ended, ended.call, step)
        self._checks.append(_Check(values, judge, needs_weights=True))
        self.poll()

    def check_gradients(
        self, weights: list[Weight], backward: Backward | None, step: int
    ) -> None:
        """`weights` are in the order of the forward pass."""
        if self._is_done:
            return
        found = [it.tensor.grad for it in weights]
        gradients = [it for it in found if it is not None]
        if gradients and not self._checks and look_finite(gradients):
            self._overflow = None
            return
        owners, vectors = [], []
        for weight, gradient in zip(weights, found):
            for vector in () if gradient is None else edges(gradient):
                owners.append((weight, vector.numel()))
                vectors.append(vector)
        if vectors:
            if backward is not None:
                # Vectors of one dtype are joined by one kernel.
                vectors.insert(0, total(backward.loss_gradient).to(vectors[-1].dtype))
            judge = partial(self._judge_gradients, owners, backward, step)
            self._checks.append(_Check(HostCopy(vectors), judge, needs_weights=False))
            self.poll()

    def poll(self) -> None:
        """Judges the checks that have arrived."""
        while self._checks and self._checks[0].values.is_ready():
            self._judge_next()

    def before_update(self) -> None:
        """A forward pass can only be repeated with the weights that it used. While this waits
        for that pass, a GPU still has the backward pass to work on."""
        while any(check.needs_weights for check in self._checks):
            self._judge_next()

    def wait(self) -> None:
        while self._checks:
            self._judge_next()

    def finish(self) -> None:
        self.wait()
        self._confirm_overflow()
        self._overflow = None

    def found_gradient(self, weight: Weight, step: int) -> None:
        """An optimizer has applied a non-finite gradient to this weight."""
        self.finish()
        self._found(Culprit(weight.module, "gradient"), step)

    def _judge_next(self) -> None:
        check = self._checks.popleft()
        check.judge(check.values.get())

    def _found(self, culprit: Culprit, step: int) -> None:
        if not self._is_done:
            self._is_done, self._overflow = True, None
            self._checks.clear()
            self._report(culprit, step)

    def _confirm_overflow(self) -> None:
        """Reports the last overflow if its step was not skipped after all."""
        if (last := self._overflow) and not all(
            is_finite(it.tensor) for it in last.weights
        ):
            self._found(last.culprit, last.step)

    def _judge_output(
        self, ended: Pass, call: Call, step: int, highest: Tensor
    ) -> None:
        if all(value < math.inf for value in highest.tolist()):
            return
        self._confirm_overflow()
        if self._is_done:
            return
        measured = ended.activations.first_non_finite() if ended.activations else None
        fallback = (
            Culprit(measured, "output")
            if measured
            else Culprit(call.entry.name, "inside")
        )
        self._found(blame_output(call) or fallback, step)

    def _judge_gradients(
        self,
        owners: list[tuple[Weight, int]],
        backward: Backward | None,
        step: int,
        values: Tensor,
    ) -> None:
        """`owners` gives the weight and the size of each piece at the end of `values`."""
        sizes = [size for _, size in owners]
        first = len(values) - sum(sizes)
        if math.isfinite(values[first:].sum(dtype=torch.float64)):
            self._overflow = None
            return
        self._confirm_overflow()
        last = self._overflow
        if self._is_done or (last and last.step == step):
            return
        pieces = torch.split(values[first:], sizes)
        broken = [it for (it, _), piece in zip(owners, pieces) if not is_finite(piece)]
        if not is_finite(values[:first]):
            culprit = Culprit("", "loss")
        elif backward is None and broken[-1] is owners[-1][0]:
            culprit = Culprit("", "inside")
        else:
            culprit = _replay_backward(backward) or Culprit(
                broken[-1].module, "gradient"
            )
        if not (self._is_float16 or self._scalers):
            self._found(culprit, step)
            return
        start = last.streak_start if last else step
        self._overflow = _Overflow(culprit, step, broken, start)
        if step - start >= _MAX_SKIPPED_STEPS and all(
            it.get_scale() < 1 for it in self._scalers
        ):
            self._found(culprit, start)

    @cached_property
    def _scalers(self) -> list[torch.amp.GradScaler]:
        """Those that are in use."""
        if instances_of(torch.amp.GradScaler):
            # Not those that an earlier training left behind.
            gc.collect()
        found = instances_of(torch.amp.GradScaler)
        return [
            scaler for scaler in found if getattr(scaler, "_scale", None) is not None
        ]


def _replay_backward(backward: Backward | None) -> Culprit | None:
    passes = [it for it in backward.passes if it.gradients] if backward else []
    with suppress(Exception):
        for reached in passes:
            if not is_finite(next(iter(reached.gradients.values()))):
                return Culprit("", "loss")
            if reached.call is None:
                return None
            if culprit := blame_gradient(reached.call, reached.gradients):
                return culprit
        if (
            passes
            and torch.distributed.is_initialized()
            and torch.distributed.get_world_size() > 1
        ):
            return Culprit("", "rank")
    return None
