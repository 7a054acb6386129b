"""Finds the op or module that an exception came from. The model may yet catch it."""

import torch

from ..nested import named_tensors
from ..trace import Op, Scope
from . import source
from .dataflow import Dataflow
from .faults import Faults

_MAX_TEXT = 2000


class Failures:
    def __init__(self, flow: Dataflow, faults: Faults) -> None:
        self._flow = flow
        self._faults = faults
        # An exception would keep its frames' tensors alive, so only its id is kept.
        self._latest: tuple[int, Op] | None = None

    def blame_op(self, error: Exception, op: Op) -> Op:
        op.attributes["_error"] = _text(error)
        self._latest = id(error), op
        return op

    def blame_module(self, error: Exception, scope: Scope, arguments: object) -> None:
        with self._faults, torch._C.DisableTorchFunction():
            self.blamed_op(error, scope, arguments)

    def blamed_op(self, error: Exception, scope: Scope, arguments: object = ()) -> Op:
        """The op that raised the error or its cause, or else a new op in this scope."""
        if self._latest:
            known, op = self._latest
            for cause in error, error.__cause__:
                if id(cause) == known and _text(cause) == op.attributes["_error"]:
                    return self.blame_op(error, op)
        tensors = [tensor for _, tensor in named_tensors(arguments)]
        op = Op("raise", scope, inputs=self._flow.sources(tensors, scope))
        op.attributes |= source.raising_line(error.__traceback__)
        return self.blame_op(error, op)


def _text(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"[:_MAX_TEXT]
