"""Reads from the call stack which line made an op."""

import linecache
import os
import sys
from collections.abc import Iterator
from types import FrameType, TracebackType

import torch

from .nodes import Attribute

_OURS = os.path.dirname(__file__) + os.sep
_TORCH = os.path.dirname(torch.__file__) + os.sep
_CALLS = os.path.join(_OURS, "calls.py")
_FORWARD = os.path.join(_OURS, "forward.py")
_AUTOGRAD_FUNCTION = os.path.join(_TORCH, "autograd", "function.py")
_MAX_CODE = 200


def _frames() -> Iterator[FrameType]:
    """The frames of the pass, from the innermost."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename != _FORWARD:
        yield frame
        frame = frame.f_back


def _is_users(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith((_OURS, _TORCH))


def _short_path(frame: FrameType) -> str:
    """The file's path from its top-level package."""
    depth = str(frame.f_globals.get("__package__") or "").count(".") + 2
    parts = frame.f_code.co_filename.split(os.sep)
    return "/".join(parts[-depth:]) if frame.f_globals.get("__package__") else parts[-1]


def _describe(frame: FrameType, line: int) -> dict[str, Attribute]:
    code = linecache.getline(frame.f_code.co_filename, line, frame.f_globals).strip()
    source = f"{_short_path(frame)}:{line}"
    return (
        {"_source": source, "_code": code[:_MAX_CODE]} if code else {"_source": source}
    )


def current_line() -> dict[str, Attribute]:
    """Nothing for a model that is made only of torch's own modules."""
    frame = next(filter(_is_users, _frames()), None)
    return _describe(frame, frame.f_lineno or 0) if frame else {}


def raising_line(traceback: TracebackType | None) -> dict[str, Attribute]:
    found = None
    while traceback is not None:
        if _is_users(traceback.tb_frame):
            found = traceback
        traceback = traceback.tb_next
    return _describe(found.tb_frame, found.tb_lineno) if found else current_line()


def autograd_function() -> tuple[str, object] | None:
    """The name and arguments of the custom `Function` that the running module is applying."""
    for frame in _frames():
        if frame.f_code.co_filename == _CALLS:
            break
        if (
            frame.f_code.co_filename == _AUTOGRAD_FUNCTION
            and frame.f_code.co_name == "apply"
        ):
            cls = frame.f_locals.get("cls")
            if cls is not None and not cls.__module__.startswith("torch."):
                return cls.__name__, frame.f_locals.get("args")
    return None
