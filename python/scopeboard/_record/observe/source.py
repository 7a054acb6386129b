"""Reads from the call stack which line made an op."""

import functools
import inspect
import linecache
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType, TracebackType
from typing import Any

import torch

from ..nodes import Attribute

_HERE = Path(__file__).parent
_OURS = f"{_HERE.parents[1]}{os.sep}"
_TORCH = os.path.dirname(torch.__file__) + os.sep
_CALLS = str(_HERE / "calls.py")
_FORWARD = str(_HERE.parent / "sandbox" / "forward.py")
_MAX_CODE = 200


def _frames() -> Iterator[FrameType]:
    """The frames of the pass, from the innermost."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not _is_root(frame):
        yield frame
        frame = frame.f_back


def _is_root(frame: FrameType) -> bool:
    return (frame.f_code.co_filename, frame.f_code.co_name) == (_FORWARD, "run")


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


def autograd_function() -> tuple[str, list[object]] | None:
    """The name and arguments of the custom `Function` that the running module is in."""
    for frame in _frames():
        code = frame.f_code
        if code.co_filename == _CALLS:
            break
        if code.co_name == "forward" and _is_users(frame) and (name := _owner(code)):
            values = frame.f_locals
            arguments = inspect.getargs(code)
            return name, [
                values.get(key or "") for key in (*arguments.args, arguments.varargs)
            ]
    return None


@functools.lru_cache(maxsize=256)
def _owner(code: CodeType) -> str | None:
    pending: list[Any] = [torch.autograd.Function]
    while pending:
        cls = pending.pop()
        if getattr(inspect.unwrap(cls.forward), "__code__", None) is code:
            return str(cls.__name__)
        pending += cls.__subclasses__()
    return None
