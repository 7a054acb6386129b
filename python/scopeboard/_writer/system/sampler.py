"""Samples in a thread, and logs at the pace of the training.

Readers judge restarts, resumed launches and stalls by a run's most frequent tag, and take
a run that logs anything to be alive. So a sample waits for the training's next scalar, and
one of the training's tags always has over twice as many points.
"""

from __future__ import annotations

import os
import threading
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import closing, suppress

from .. import process
from ..encode.scalars import scalar
from ..files import SUMMARY, FileWriter, Shared
from .gpus import Gpus
from .host import Host

# In seconds. The pause doubles from the first to the longest, so a short job has points.
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 10.0
_STOP_TIMEOUT = 5.0
# A day of samples.
_MAX_WAITING = 8640


class Sampler:
    def __init__(
        self, shared: Shared, main: FileWriter, files: Mapping[str, FileWriter]
    ) -> None:
        self._shared, self._main, self._files = shared, main, files
        self._owner = os.getpid()
        self._host = Host()
        self._waiting: deque[dict[str, float]] = deque(maxlen=_MAX_WAITING)
        # The training's points that were seen, by folder and tag.
        self._seen: Counter[tuple[str, str]] = Counter()
        self._points = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=self._run, name="scopeboard-system", daemon=True
        )
        self._thread.start()
        process.listen(self)

    def stop(self) -> None:
        """Logs a last point. A forked child has no thread to stop."""
        if self._owner == os.getpid():
            self._stopping.set()
            if threading.current_thread() is not self._thread:
                self._thread.join(_STOP_TIMEOUT)

    _before_exit = stop

    def _after_fork(self) -> None:
        self._shared.on_scalar = None

    def _run(self) -> None:
        pause = _FIRST_PAUSE
        with closing(Gpus()) as gpus:
            while not self._stopping.wait(pause):
                pause = min(2 * pause, _LONGEST_PAUSE)
                self._waiting.append(self._host.sample() | gpus.sample())
                self._shared.on_scalar = self._count
                for file in list(self._files.values()):
                    file._leave_fast_path()
            self._waiting.append(self._host.sample() | gpus.sample())
        with suppress(OSError):
            self._log()

    def _count(self, folder: str, tag: str) -> None:
        self._seen[folder, tag] += 1
        if self._seen[folder, tag] > 2 * (self._points + 1):
            self._log()

    def _log(self) -> None:
        """Logs the waiting samples as one point: the peak of memory, and the mean of the rest."""
        self._shared.on_scalar = None
        series: dict[str, list[float]] = {}
        with suppress(IndexError):
            while True:
                for name, value in self._waiting.popleft().items():
                    series.setdefault(name, []).append(value)
        # Protobuf merges messages that follow each other.
        summary = b"".join(
            scalar(f"system/{name}", max(xs) if "memory" in name else sum(xs) / len(xs))
            for name, xs in series.items()
        )
        if summary:
            self._points += 1
            step = max(file._highest_step() for file in list(self._files.values()))
            self._main._add(SUMMARY, summary, step, None)
