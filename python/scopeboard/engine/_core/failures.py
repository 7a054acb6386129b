"""Turns the engine's errors into TensorFlow's exceptions, and finds the line that built a node."""

from __future__ import annotations

import builtins
import linecache
import os
import sys
from types import FrameType, TracebackType
from typing import TYPE_CHECKING

from ..._native import EngineFailure
from .. import errors

if TYPE_CHECKING:
    from .graph import Graph

Origin = tuple[str, int, str]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def origin() -> Origin:
    """The file, line and function of the program's call into the package."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name


def translated(failure: EngineFailure, graph: Graph | None) -> BaseException:
    """With a graph, an error of one of its nodes says where that was built."""
    kind, message, name = failure.args
    index = None if graph is None or name is None else graph._native.find(name)
    operation = None
    if graph is not None and index is not None and index < len(graph._origins):
        operation, (file, line, function) = (
            graph._operation(index),
            graph._origins[index],
        )
        code = linecache.getline(file, line).strip()
        message += f'\n\nThe node was built at:\n  File "{file}", line {line}, in {function}\n    {code}'.rstrip()
    error: BaseException = (
        getattr(errors, kind)(None, operation, message)
        if hasattr(errors, kind)
        else getattr(builtins, kind)(message)
    )
    return error


class Translating:
    """A block whose failures become TensorFlow's exceptions."""

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, EngineFailure):
            raise translated(error, None) from None
