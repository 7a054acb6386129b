"""Tells the writers of this process when it forks, and when it is about to end."""

from __future__ import annotations

import atexit
import os
import sys
from functools import cache
from typing import Protocol
from weakref import WeakValueDictionary


class Listener(Protocol):
    def _after_fork(self) -> None:
        """It runs in the child, where no other thread exists."""

    def _before_exit(self) -> None: ...


_listeners: WeakValueDictionary[int, Listener] = WeakValueDictionary()
is_exiting = False


def listen(listener: Listener) -> None:
    _listeners[id(listener)] = listener
    _install_hooks()
    _install_worker_hook(os.getpid())


@cache
def _install_hooks() -> None:
    atexit.register(_before_exit)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)


@cache
def _install_worker_hook(_pid: int) -> None:
    """A forked worker of `multiprocessing` ends with `os._exit`, which skips `atexit`."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        Finalize(None, _before_exit, exitpriority=0)


def _alive() -> list[Listener]:
    listeners = (reference() for reference in _listeners.valuerefs())
    return [listener for listener in listeners if listener is not None]


def _after_fork() -> None:
    for listener in _alive():
        listener._after_fork()


def _before_exit() -> None:
    global is_exiting
    is_exiting = True
    for listener in _alive():
        listener._before_exit()
