"""The event file of one folder, which is opened when it is needed, in each process."""

from __future__ import annotations

import errno
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._native import EventFile
from . import process, ranks
from .arguments import as_step, as_wall_time
from .errors import warn

# Field numbers of the `Event` message.
GRAPH_DEF = 4
SUMMARY = 5


@dataclass
class Shared:
    """What the files of one `SummaryWriter` have in common."""

    suffix: str
    all_ranks: bool
    writes: bool
    is_copy: bool = False
    """Whether it came from a fork or a pickle. Workers are killed without notice, so a
    copy writes each event before the call returns."""
    has_warned: bool = False
    default_step: int | None = None
    default_walltime: float | None = None
    on_scalar: Callable[[str, str], None] | None = None
    """While it is set, it is called with the folder and the tag of each scalar."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"on_scalar": None}

    def is_enabled(self) -> bool:
        # A job may be initialised after the writer is made, and destroyed before it ends.
        if self.writes and not self.all_ranks and ranks.torch_rank():
            self.writes = False
        return self.writes

    def step(self, step: object) -> int:
        return as_step(self.default_step if step is None else step)

    def wall_time(self, walltime: object) -> float:
        return as_wall_time(self.default_walltime if walltime is None else walltime)

    def warn_once(self, folder: str, cause: object) -> None:
        if not self.has_warned:
            self.has_warned = True
            warn(
                f"cannot write to {folder}: {cause}. The program goes on, and logs are "
                "lost until writing works again"
            )

    @contextmanager
    def tolerating_full_disk(self, folder: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            self.warn_once(folder, error.strerror)


def _decline(tag: object, value: object, step: object, walltime: object) -> bool:
    return False


class FileWriter:
    """`SummaryWriter.file_writer`. Its public methods take TensorBoard's protobuf messages."""

    def __init__(self, folder: str, shared: Shared) -> None:
        self._folder = folder
        self._shared = shared
        self._file: EventFile | None = None
        # A signal's handler may log while this thread holds the lock.
        self._lock = threading.RLock()
        # The fast path for scalars. If it returns false, the caller uses `_add_scalar`.
        self._try_scalar: Callable[[object, object, object, object], bool] = _decline

    def get_logdir(self) -> str:
        return self._folder

    def add_event(self, event: Any, step: Any = None, walltime: Any = None) -> None:
        event.wall_time = self._shared.wall_time(walltime)
        if step is not None or not event.step:
            event.step = self._shared.step(step)
        if self._shared.is_enabled():
            file = self._open()
            file.add_event(event.SerializeToString())
            self._after_adding(file)

    def add_summary(
        self, summary: Any, global_step: Any = None, walltime: Any = None
    ) -> None:
        self._add(SUMMARY, _encoded(summary), global_step, walltime)

    def add_graph(self, graph_profile: Sequence[Any], walltime: Any = None) -> None:
        self.add_onnx_graph(graph_profile[0], walltime)

    def add_onnx_graph(self, graph: Any, walltime: Any = None) -> None:
        self._add(GRAPH_DEF, _encoded(graph), 0, walltime)

    add_openvino_graph = add_onnx_graph

    def flush(self) -> None:
        if file := self._file:
            self._flush(file)

    def close(self) -> None:
        with self._lock:
            file, self._file, self._try_scalar = self._file, None, _decline
        if file:
            self._flush(file)

    def reopen(self) -> None:
        if self._shared.is_enabled():
            self._open()

    def __del__(self) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _copy, (self._folder, self._shared)

    def _open(self, resume_at: int | None = None) -> EventFile:
        with self._lock:
            if not self._file:
                process.listen(self)
                self._file = EventFile(self._folder, self._shared.suffix, resume_at)
            return self._file

    def _add(self, field: int, payload: bytes, step: object, walltime: object) -> None:
        if self._shared.is_enabled():
            when = self._shared.step(step), self._shared.wall_time(walltime)
            file = self._open()
            file.add(field, payload, *when)
            self._after_adding(file)

    def _add_scalar(
        self, tag: str, summary: bytes, step: int, walltime: object
    ) -> None:
        self._add(SUMMARY, summary, step, walltime)
        shared = self._shared
        has_defaults = (shared.default_step, shared.default_walltime) != (None, None)
        with self._lock:
            if self._file:
                self._file.note_step(step)
                if not (has_defaults or shared.on_scalar or self._writes_through()):
                    self._try_scalar = self._file.try_add_scalar
        if on_scalar := shared.on_scalar:
            on_scalar(self._folder, tag)

    def _highest_step(self) -> int:
        file = self._file
        return file.highest_step() if file else 0

    def _leave_fast_path(self) -> None:
        self._try_scalar = _decline

    def _writes_through(self) -> bool:
        return self._shared.is_copy or process.is_exiting

    def _after_adding(self, file: EventFile) -> None:
        if self._writes_through():
            file.flush()
        self._report_failure(file)

    def _flush(self, file: EventFile) -> None:
        file.flush()
        self._report_failure(file)

    def _report_failure(self, file: EventFile) -> None:
        if cause := file.failure():
            self._shared.warn_once(self._folder, cause)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()
        self._file, self._try_scalar = None, _decline
        self._shared.is_copy = True

    def _before_exit(self) -> None:
        self._leave_fast_path()
        self.flush()


def _copy(folder: str, shared: Shared) -> FileWriter:
    shared.is_copy = True
    shared.writes = shared.writes and (shared.all_ranks or ranks.is_first_rank())
    return FileWriter(folder, shared)


def _encoded(message: Any) -> bytes:
    return message if isinstance(message, bytes) else message.SerializeToString()
