"""The exceptions of a run, as in `tf.errors`. A mistake in building a graph is a ValueError or a TypeError."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._core.tensor import Operation

__all__ = [
    "CancelledError",
    "DataLossError",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "OpError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "UnknownError",
]


class OpError(Exception):
    """`op` is the operation that failed, if there is one."""

    def __init__(self, node_def: None, op: Operation | None, message: str) -> None:
        super().__init__(message)
        self.node_def, self.op, self.message = node_def, op, message

    def __reduce__(self) -> tuple[type[OpError], tuple[None, None, str]]:
        return type(self), (None, None, self.message)


class InvalidArgumentError(OpError):
    """An op got a value that it cannot use, a placeholder was not fed, or a device is absent."""


class FailedPreconditionError(OpError):
    """A variable was not initialised."""


class NotFoundError(OpError):
    """A file, or a variable in a checkpoint, does not exist."""


class PermissionDeniedError(OpError):
    """A file may not be read or written."""


class DataLossError(OpError):
    """A checkpoint is damaged."""


class ResourceExhaustedError(OpError):
    """A device's memory or the disk is full."""


class CancelledError(OpError):
    """Another thread closed the session during the run."""


class InternalError(OpError):
    """The GPU was lost, or could not be opened."""


class UnknownError(OpError):
    """A file could not be used for another reason."""
