"""Runs a few steps under PyTorch's profiler, with each module's calls marked by its name."""

from __future__ import annotations

import threading
import warnings
import weakref
from collections import defaultdict
from typing import Any

import torch
from torch import nn
from torch.profiler import record_function

from .clock import Clock
from .hooks import Guard
from .layers import Layers
from .log import Log
from .passes import is_special_pass

# The first steps allocate memory and choose kernels.
_WARM_UP_STEPS = 5


class Profiler:
    """A profiled step lasts from its first forward pass to that of the next step, since an
    optimizer's hooks run inside a range that PyTorch records."""

    def __init__(
        self, model: nn.Module, steps: int, log: Log, clock: Clock, guard: Guard
    ) -> None:
        self._model, self._log = weakref.ref(model), log
        self._clock, self._guard = clock, guard
        self._steps_left, self._warm_up_left = steps, _WARM_UP_STEPS
        self._layers: Layers | None = None
        self._profile: torch.profiler.profile | None = None
        self._step: record_function | None = None
        self._step_number: int | None = None
        self._has_updated = False
        # For each thread, the modules that are being called.
        self._calls = defaultdict[int, list[tuple[int, record_function]]](list)

    def end_step(self) -> None:
        self._has_updated = True
        self._warm_up_left -= 1
        if self._layers is not None and self._profile is None:
            self._layers.hook_compiled()
        if self._warm_up_left == 0 and self._steps_left > 0:
            model, hooks = self._model(), map(self._guard, (self._before, self._after))
            self._layers = None if model is None else Layers(model, *hooks)

    def finish(self) -> None:
        """Writes the steps that have been profiled."""
        profile = self._profile
        self.remove()
        if profile is not None:
            self._log.add_trace(profile)

    def remove(self) -> None:
        self._steps_left, self._clock.is_paused = 0, False
        layers, profile = self._layers, self._profile
        self._layers = self._profile = None
        if layers is not None:
            layers.remove()
        while self._calls:
            self._end_calls(self._calls.popitem()[1], 0)
        self._end_range()
        if profile is not None:
            profile.stop()

    def _before(self, module: nn.Module, args: object, kwargs: object) -> None:
        if self._layers is None or module not in self._layers:
            return
        if self._has_updated and torch.is_grad_enabled() and not is_special_pass():
            self._has_updated = False
            self._begin_step()
        if self._profile is not None and self._layers is not None:
            path = self._layers.names[id(module)]
            call = record_function(f"[module]{type(module).__name__}: {path}")
            self._calls[threading.get_ident()].append((id(module), call))
            _enter(call)

    def _after(self, module: nn.Module, args: object, output: object) -> None:
        calls = self._calls[threading.get_ident()]
        if calls and calls[-1][0] == id(module):
            self._end_calls(calls, len(calls) - 1)

    def _begin_step(self) -> None:
        # A GAN's two optimizers share a step.
        if (number := self._clock.now()) == self._step_number:
            return
        if self._steps_left == 0:
            self.finish()
            return
        if self._profile is None and not self._start():
            return
        self._end_calls(self._calls[threading.get_ident()], 0)
        self._end_range()
        self._steps_left, self._step_number = self._steps_left - 1, number
        self._step = record_function(f"ProfilerStep#{number}")
        _enter(self._step)

    def _start(self) -> bool:
        if torch.autograd.profiler._is_profiler_enabled:
            self.remove()
            message = "watch takes no profile, since another profiler is running"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
            return False
        # Measuring the layers would be in the profile, so it waits.
        self._clock.is_paused = True
        profile = torch.profiler.profile(profile_memory=True)
        profile.start()
        self._profile = profile
        return True

    def _end_range(self) -> None:
        step, self._step = self._step, None
        if step is not None:
            step.__exit__(None, None, None)

    @staticmethod
    def _end_calls(calls: list[tuple[int, record_function]], kept: int) -> None:
        while len(calls) > kept:
            calls.pop()[1].__exit__(None, None, None)


def _enter(span: Any) -> None:
    span.__enter__()
