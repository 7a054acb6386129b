"""Hands figures and findings to the writer."""

from __future__ import annotations

import os
import socket
import time
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import activations
from .blame import Culprit
from .update import Update
from .weights import Weight

if TYPE_CHECKING:
    from torch.profiler import profile

    from .._writer import SummaryWriter


class Log:
    def __init__(
        self, writer: SummaryWriter, model_name: str, histograms: bool
    ) -> None:
        self._writer, self._model_name = writer, model_name
        self.has_histograms = histograms

    def add_step(
        self, update: Update, passes: Sequence[activations.Activations], step: int
    ) -> None:
        for tag, value in [*update.scalars(), *activations.scalars(passes)]:
            self._writer.add_scalar(tag, value, step)
        for tag, values in [*update.histograms, *activations.histograms(passes)]:
            values = values.cpu()
            finite = values[values.isfinite()]
            if finite.numel():
                self._writer.add_histogram(tag, finite, step)

    def add_left_out(self, weights: Sequence[Weight], step: int) -> None:
        for weight in weights:
            self._writer.add_scalar(f"update_ratio/{weight.name}", 0.0, step)

    def add_culprit(self, culprit: Culprit, step: int) -> None:
        """`board` puts the two texts into words. The script may be about to die."""
        name = culprit.module or self._model_name
        if culprit.source in ("loss", "rank"):
            name = f"({culprit.source})"
        self._writer.add_text("first_non_finite_source", culprit.source, step)
        self._writer.add_text("first_non_finite", name, step)
        self._writer.flush()

    def add_trace(self, profiled: profile) -> None:
        """The file has the name that PyTorch's `tensorboard_trace_handler` would give it."""
        name = f"{socket.gethostname()}_{os.getpid()}.{time.time_ns()}.pt.trace.json"
        path = os.path.join(self._writer._main.get_logdir(), name)
        try:
            profiled.export_chrome_trace(path)
        except (OSError, RuntimeError) as error:
            message = f"watch could not write its profile: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
