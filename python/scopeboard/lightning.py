"""A logger for Lightning: `Trainer(logger=ScopeboardLogger("runs"))`."""

import contextlib
import importlib.util
import os
import sys
from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._trainers import rank_folder
from ._trainers.first_pass import draw_next_call
from ._watch import Watch
from ._writer import SummaryWriter

# Lightning is published under two names, whose classes do not mix.
if TYPE_CHECKING or (
    "lightning.pytorch" in sys.modules
    or (
        "pytorch_lightning" not in sys.modules and importlib.util.find_spec("lightning")
    )
):
    import lightning.pytorch as pl
    from lightning.fabric.utilities import logger as _params
else:
    import pytorch_lightning as pl
    from lightning_fabric.utilities import logger as _params

__all__ = ["ScopeboardLogger"]


# Lightning gives a folder for each launch only to its own two loggers and their
# subclasses, and the other one needs TensorBoard.
class ScopeboardLogger(pl.loggers.CSVLogger):
    """Logs metrics, hyperparameters, the model's graph and its layers.

    Args:
        save_dir, name, version: The log is in `save_dir/name/version_N`.
        log_graph: Whether to draw the first training step.
        prefix: Put before each metric's name, with a hyphen.
        watch_every: `every` for `SummaryWriter.watch`, or `None` not to watch.
        histograms: Whether `watch` logs histograms too.
        profile: How many steps `watch` runs under PyTorch's profiler.
        system_metrics: Whether to log the use of the CPU, memory and GPUs.
        all_ranks: Whether each other rank of a distributed job logs to `rank_N`.
    """

    def __init__(
        self,
        save_dir: str | os.PathLike[str] = ".",
        name: str | None = "lightning_logs",
        version: int | str | None = None,
        *,
        log_graph: bool = True,
        prefix: str = "",
        watch_every: int | None = 100,
        histograms: bool = False,
        profile: int = 0,
        system_metrics: bool = False,
        all_ranks: bool = False,
    ) -> None:
        super().__init__(os.path.expanduser(save_dir), name, version)
        self._metric_prefix = f"{prefix}-" if prefix else ""
        self._log_graph = log_graph
        self._watch_every, self._histograms = watch_every, histograms
        self._profiled_steps = profile
        self._system_metrics, self._all_ranks = system_metrics, all_ranks
        self._hparams: dict[str, Any] = {}
        self._writer: SummaryWriter | None = None
        self._first_rank_folder: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_writer": None}

    @property
    def experiment(self) -> SummaryWriter:
        """The writer, for images and the like."""
        if self._writer is None:
            rank = pl.utilities.rank_zero_only.rank  # type: ignore[attr-defined]
            writes = rank == 0 or self._first_rank_folder is not None
            self._writer = SummaryWriter(
                rank_folder(self._first_rank_folder or self.log_dir, rank),
                write_to_disk=writes,
                all_ranks=True,
                system_metrics=self._system_metrics,
            )
        return self._writer

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        for name, value in metrics.items():
            if isinstance(value, Mapping):
                self.experiment.add_scalars(self._metric_prefix + name, value, step)
            else:
                self.experiment.add_scalar(self._metric_prefix + name, value, step)

    def log_hyperparams(
        self,
        params: dict[str, Any] | Namespace | None = None,
        metrics: Mapping[str, Any] | None = None,
        step: int | None = None,
    ) -> None:
        """Logs settings. `metrics` only names TensorBoard's columns of results."""
        self._hparams.update(_params._convert_params(params))
        writer = self.experiment
        if not writer._enabled:
            return
        flat = _params._sanitize_params(_params._flatten_dict(self._hparams, "."))
        writer._add_settings(flat, metrics or ())
        # `load_from_checkpoint` takes this file. The writer reports a full disk.
        with contextlib.suppress(OSError, RuntimeError):
            path = os.path.join(writer.get_logdir(), "hparams.yaml")
            pl.core.saving.save_hparams_to_yaml(path, self._hparams)

    def log_graph(self, model: Any, input_array: Any = None) -> None:
        """Draws the model on `input_array`, or else on its first training batch.

        The trainer calls this on every rank, before it trains.
        """
        if input_array is not None:
            self.experiment.add_graph(model, input_array)
            return
        trainer = model.trainer
        if self._all_ranks and self._first_rank_folder is None:
            # A rank that looks for the next free version finds rank 0's taken.
            self._first_rank_folder = trainer.strategy.broadcast(self.log_dir)
            if not trainer.is_global_zero:
                self._writer = None
                self.log_hyperparams()
        attached = (c.logger for c in trainer.callbacks if isinstance(c, _Training))
        if self not in attached:
            trainer.callbacks.append(_Training(self))

    def save(self) -> None:
        """Does nothing, since the writer needs no flush."""

    def finalize(self, status: str) -> None:
        if self._writer is not None:
            self._writer.close()


class _Training(pl.Callback):
    """Draws and watches the model, from the first batch of each fit."""

    def __init__(self, logger: ScopeboardLogger) -> None:
        self.logger = logger
        self._has_started = False
        self._watch: Watch | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_watch": None}

    def on_train_batch_start(
        self, trainer: pl.Trainer, module: pl.LightningModule, *_: Any
    ) -> None:
        if self._has_started:
            return
        self._has_started = True
        logger, writer = self.logger, self.logger.experiment
        if logger._watch_every is not None:
            self._watch = writer.watch(
                module,
                logger._watch_every,
                histograms=logger._histograms,
                profile=logger._profiled_steps,
                # Metrics are logged at this step. `global_step` counts each optimizer.
                step=lambda: trainer.fit_loop.epoch_loop._batches_that_stepped,
            )
        if logger._log_graph and writer._enabled:
            draw_next_call(writer, module, "training_step")

    def on_train_end(self, *_: Any) -> None:
        self._has_started = False
        if self._watch:
            self._watch.remove()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
