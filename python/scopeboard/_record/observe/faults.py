"""Keeps a mistake in the bookkeeping from failing the user's pass."""

import warnings
from types import TracebackType


class Faults:
    """A context manager that swallows an exception, to be reported after the pass."""

    def __init__(self) -> None:
        self._first: str | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        if isinstance(error, Exception):
            self._first = self._first or f"{type(error).__name__}: {error}"
        return isinstance(error, Exception)

    def report(self) -> None:
        if self._first:
            message = f"scopeboard left part of the graph out, after {self._first}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
