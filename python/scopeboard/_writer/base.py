"""Opening, flushing and closing a `SummaryWriter`."""

from __future__ import annotations

import os
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import ranks
from .arguments import as_folder, as_int, as_mapping, as_tag, as_text
from .errors import naming
from .files import SUMMARY, FileWriter, Shared
from .history import ScalarHistory

if TYPE_CHECKING:
    from typing_extensions import Self

    from .._watch import Watch
    from .system.sampler import Sampler

Path = str | os.PathLike[str]


class WriterBase:
    def __init__(
        self,
        log_dir: Path | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
        write_to_disk: bool = True,
        logdir: Path | None = None,
        comet_config: Mapping[str, Any] | None = None,
        *,
        all_ranks: bool = False,
        system_metrics: bool = False,
    ) -> None:
        """Creates the folder, and a new event file in it.

        Args:
            log_dir: The folder. The default is `runs/DATE_HOST`, followed by `comment`.
            purge_step: The step at which a training resumes. What the folder holds from
                that step on is superseded.
            max_queue, flush_secs: Not used, since every event is written within 100 ms.
            filename_suffix: The end of the event file's name.
            write_to_disk: With `False`, nothing is written.
            logdir: tensorboardX's name for `log_dir`.
            comet_config: tensorboardX's argument. It may only disable Comet.
            all_ranks: Whether the ranks other than 0 of a distributed job write too.
            system_metrics: Whether to log the use of the CPU, memory and GPUs.
        """
        comet = as_mapping(comet_config or {"disabled": True}, "comet_config")
        if not comet.get("disabled"):
            raise ValueError("comet_config: Scopeboard cannot send logs to Comet")
        suffix = as_text(filename_suffix or "", "filename_suffix")
        if os.sep in suffix:
            raise ValueError(f"filename_suffix must not contain {os.sep}: {suffix!r}")
        resume_at = None if purge_step is None else as_int(purge_step, "purge_step")

        self.log_dir = self.logdir = logdir or log_dir or default_folder(comment)
        self.purge_step = purge_step
        self.max_queue = max_queue
        self.flush_secs = flush_secs
        self.filename_suffix = filename_suffix
        self.kwargs: dict[str, Any] = {}

        writes = bool(write_to_disk and (all_ranks or ranks.is_first_rank()))
        self._shared = Shared(suffix, all_ranks, writes)
        self._main = FileWriter(as_folder(self.log_dir), self._shared)
        self._files = {self._main.get_logdir(): self._main}
        self._curves: dict[tuple[str, str], tuple[FileWriter, str]] = {}
        self._history = ScalarHistory()
        self._watches: list[Watch] = []
        self._sampler: Sampler | None = None
        self._is_closed = False
        if writes:
            self._main._open(resume_at)
            self._main.flush()
        if writes and system_metrics:
            from .system.sampler import Sampler

            self._sampler = Sampler(self._shared, self._main, self._files)
            weakref.finalize(self, self._sampler.stop)

    def get_logdir(self) -> Path:
        """The folder, as it was given."""
        return self.log_dir

    @property
    def file_writer(self) -> FileWriter | None:
        """The writer of the folder's event file. It is `None` after `close`."""
        return None if self._is_closed and not self._main._file else self._main

    @property
    def all_writers(self) -> dict[str, FileWriter] | None:
        """`file_writer` and the writers of `add_scalars`, by folder."""
        return self._files if self.file_writer else None

    @contextmanager
    def use_metadata(
        self, *, global_step: int | None = None, walltime: float | None = None
    ) -> Iterator[Self]:
        """Gives the calls in a `with` block a default step and wall time."""
        shared = self._shared
        outer = shared.default_step, shared.default_walltime
        try:
            if global_step is not None:
                shared.default_step = shared.step(global_step)
            if walltime is not None:
                shared.default_walltime = shared.wall_time(walltime)
            self._main._leave_fast_path()
            yield self
        finally:
            shared.default_step, shared.default_walltime = outer

    def flush(self) -> None:
        """Waits until the operating system has every event that was logged."""
        for file in list(self._files.values()):
            file.flush()

    def close(self) -> None:
        """Ends `watch` and the system metrics, and closes the files.

        A later call that logs opens a new file in the same folder.
        """
        try:
            self._remove_watches()
        finally:
            if self._sampler:
                self._sampler.stop()
            self._is_closed = True
            for file in list(self._files.values()):
                file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_watches": [], "_sampler": None}

    @property
    def _enabled(self) -> bool:
        return self._shared.is_enabled()

    def _get_file_writer(self) -> FileWriter:
        """Private in PyTorch's writer too, but many libraries call it."""
        self._is_closed = False
        return self._main

    def _remove_watches(self) -> None:
        """A watch may log a last finding as it ends."""
        while self._watches:
            self._watches.pop().remove()

    _before_exit = _remove_watches

    def _after_fork(self) -> None:
        self._watches = []

    def _child(self, name: str) -> FileWriter:
        folder = os.path.join(self._main.get_logdir(), name)
        return self._files.setdefault(folder, FileWriter(folder, self._shared))

    def _log(
        self,
        tag: object,
        step: object,
        walltime: object,
        encode: Callable[[str], bytes],
    ) -> None:
        """Logs the summary that `encode` makes. A rank that does not write skips the work."""
        if self._enabled:
            with naming(tag):
                self._main._add(SUMMARY, encode(as_tag(tag)), step, walltime)


def default_folder(comment: object) -> str:
    import socket

    name = f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}"
    return os.path.join("runs", name + as_text(comment or "", "comment"))
