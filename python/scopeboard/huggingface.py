"""A callback for Hugging Face's Trainer: `callbacks=[ScopeboardCallback()]`."""

import os
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

from transformers import (
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
)

from ._trainers import rank_folder
from ._trainers.first_pass import NextForward
from ._writer import SummaryWriter
from ._writer.base import default_folder

__all__ = ["ScopeboardCallback"]


class ScopeboardCallback(TrainerCallback):
    """Logs metrics, settings, the model's graph and its layers.

    Args:
        log_dir: The default is `runs/DATE_HOST` in the Trainer's `output_dir`.
        log_graph: Whether to draw the first training step.
        watch_every: `every` for `SummaryWriter.watch`, or `None` not to watch.
        histograms: Whether `watch` logs histograms too.
        profile: How many steps `watch` runs under PyTorch's profiler.
        system_metrics: Whether to log the use of the CPU, memory and GPUs.
        all_ranks: Whether each other rank of a distributed job logs to `rank_N`.
    """

    def __init__(
        self,
        log_dir: str | os.PathLike[str] | None = None,
        *,
        log_graph: bool = True,
        watch_every: int | None = 100,
        histograms: bool = False,
        profile: int = 0,
        system_metrics: bool = False,
        all_ranks: bool = False,
    ) -> None:
        self._log_dir, self._log_graph = log_dir, log_graph
        self._watch_every, self._histograms = watch_every, histograms
        self._profiled_steps = profile
        self._system_metrics, self._all_ranks = system_metrics, all_ranks
        self._writer: SummaryWriter | None = None
        self._needs_graph = False
        self._first_forward: NextForward | None = None

    def _open(self, args: TrainingArguments, state: TrainerState) -> SummaryWriter:
        self._close()
        folder = self._log_dir or os.path.join(
            args.output_dir or "", default_folder("")
        )
        if state.is_hyper_param_search and state.trial_name:
            folder = os.path.join(folder, state.trial_name)
        self._writer = SummaryWriter(
            rank_folder(folder, args.process_index),
            write_to_disk=state.is_world_process_zero or self._all_ranks,
            all_ranks=True,
            system_metrics=self._system_metrics,
        )
        return self._writer

    def _close(self) -> None:
        self._end_first_step()
        if self._writer:
            self._writer.close()

    def _end_first_step(self) -> None:
        first_forward, self._first_forward = self._first_forward, None
        if first_forward:
            first_forward.close()

    def on_train_begin(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        **kwargs: Any,
    ) -> None:
        if "tensorboard" in (args.report_to or ()):
            warnings.warn(
                "report_to has 'tensorboard', so each metric is logged twice. "
                "With ScopeboardCallback, pass report_to='none'.",
                stacklevel=2,
            )
        writer, model = self._open(args, state), kwargs["model"]
        # These are the tags of the Trainer's own callback. The text holds no token.
        writer.add_text("args", args.to_json_string())
        if hasattr(getattr(model, "config", None), "to_json_string"):
            writer.add_text("model_config", model.config.to_json_string())
        if self._watch_every is not None:
            writer.watch(
                model,
                self._watch_every,
                histograms=self._histograms,
                profile=self._profiled_steps,
                # The Trainer logs a step's loss after it has counted the step.
                step=lambda: state.global_step + 1,
            )
        self._needs_graph = self._log_graph and writer._enabled

    def on_step_begin(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        **kwargs: Any,
    ) -> None:
        if self._needs_graph and self._writer:
            self._needs_graph = False
            self._first_forward = NextForward(self._writer, kwargs["model"])

    def on_step_end(self, *_: Any, **kwargs: Any) -> None:
        self._end_first_step()

    def on_log(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        logs: Mapping[str, object] | None = None,
        **kwargs: Any,
    ) -> None:
        writer = self._writer or self._open(args, state)
        for name, value in (logs or {}).items():
            if isinstance(value, Real) or getattr(value, "ndim", None) == 0:
                writer.add_scalar(_tag(name), value, state.global_step)
            else:
                writer.add_text(_tag(name), str(value), state.global_step)

    def on_train_end(self, *_: Any, **kwargs: Any) -> None:
        self._close()


def _tag(name: str) -> str:
    """`eval/loss` for `eval_loss`, and `train/loss` for `loss`."""
    split, _, rest = name.partition("_")
    return f"{split}/{rest}" if rest and split in ("eval", "test") else f"train/{name}"
