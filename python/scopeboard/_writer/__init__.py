"""`SummaryWriter`."""

from __future__ import annotations

import os
from typing import Any

from .. import _native


class SummaryWriter:
    def __init__(self, log_dir: str | os.PathLike[str]) -> None:
        self.log_dir = os.fspath(log_dir)
        self._file = _native.EventFile(self.log_dir)

    def add_scalar(self, tag: str, scalar_value: Any, global_step: int = 0) -> None:
        self._file.add_scalar(tag, float(scalar_value), global_step)

    def add_text(self, tag: str, text_string: str, global_step: int = 0) -> None:
        self._file.add_text(tag, text_string, global_step)

    def add_histogram(self, tag: str, values: Any, global_step: int = 0) -> None:
        self._file.add_histogram(tag, values.reshape(-1).tolist(), global_step)

    def add_graph(self, model: Any, input_to_model: object = None) -> None:
        from .._record import record

        recording = record(model, input_to_model)
        self._file.add_graph(recording.graph_def)
        if recording.error:
            self.flush()
            raise recording.error

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self.flush()
