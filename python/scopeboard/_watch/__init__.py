"""Logs what happens inside a PyTorch model as it trains. See docs/watch.md."""

from __future__ import annotations

import numbers
import os
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from torch import nn

from .clock import Clock
from .hooks import Guard
from .log import Log
from .names import unwrap
from .optimizers import remove_idle_hooks
from .profiler import Profiler
from .training import Training

if TYPE_CHECKING:
    from typing_extensions import Self

    from .._writer import SummaryWriter


class Watch:
    """What `SummaryWriter.watch` returns. It ends with `remove()`, a `with` block or the writer."""

    def __init__(
        self,
        writer: SummaryWriter,
        model: nn.Module,
        *,
        every: int = 100,
        histograms: bool = False,
        step: Callable[[], int] | None = None,
        profile: int = 0,
    ) -> None:
        if not isinstance(model, nn.Module):
            raise TypeError(
                f"watch: model must be a torch.nn.Module, not {type(model).__name__}"
            )
        if isinstance(every, bool) or not isinstance(every, numbers.Integral):
            raise TypeError(
                f"watch: every must be a whole number of steps, not {every!r}"
            )
        if every < 1:
            raise ValueError(f"watch: every must be at least 1, not {every}")
        if step is not None and not callable(step):
            raise TypeError(
                f"watch: step must be a function that returns the step, not {step!r}"
            )
        if isinstance(profile, bool) or not isinstance(profile, numbers.Integral):
            raise TypeError(
                f"watch: profile must be a whole number of steps, not {profile!r}"
            )
        if profile < 0:
            raise ValueError(f"watch: profile must be at least 0, not {profile}")
        self._process: int = os.getpid()
        self._guard: Guard = Guard(self._fail)
        self._training: Training | None = None
        if writer._enabled:
            inner = unwrap(model)
            log = Log(writer, type(inner).__name__, bool(histograms))
            self._model: weakref.ref[nn.Module] = weakref.ref(inner)
            clock = Clock(int(every), step)
            profiler = Profiler(model, int(profile), log, clock, self._guard)
            self._training = Training(model, log, clock, profiler, self._guard)
            self._finalizer: weakref.finalize[..., nn.Module] = weakref.finalize(
                inner, self.remove
            )

    def remove(self) -> None:
        """Logs what is still pending, and removes every hook."""
        if self._training is not None and os.getpid() == self._process:
            self._guard(self._training.finish)()
        self._guard.is_open = False
        training, self._training = self._training, None
        if training is not None:
            self._finalizer.detach()
            training.remove()
        remove_idle_hooks()

    def _replace(self, earlier: Watch) -> None:
        """Removes a watch of the same writer whose tags would mix with this one's."""
        if self._training is None or earlier._training is None:
            return
        if self._training.weight_names().isdisjoint(earlier._training.weight_names()):
            return
        is_same_model = self._model() is earlier._model()
        earlier.remove()
        if not is_same_model:
            warnings.warn(
                "watch has stopped watching the earlier model, whose weights have the same "
                "names. To watch both, pass nn.ModuleDict({'a': a, 'b': b}).",
                RuntimeWarning,
                stacklevel=3,
            )

    def _fail(self, error: Exception) -> None:
        self._guard.is_open = False
        self.remove()
        # Even where warnings are errors, the training goes on.
        with suppress(Exception):
            message = f"scopeboard has stopped watching the model: {type(error).__name__}: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
