"""How the writer reports a wrong argument, and a problem that must not stop a training."""

from __future__ import annotations

import reprlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class NoValuesError(Exception):
    """The tensor is on the meta device."""


@contextmanager
def naming(tag: object) -> Iterator[None]:
    """Adds the tag to the message of an error about an argument."""
    try:
        yield
    except NoValuesError:
        warn(f"{tag!r} was not logged: a tensor on the meta device has no values")
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        name = repr(tag) if isinstance(tag, str) else reprlib.repr(tag)
        raise kind(f"cannot log {name:.200}: {error}") from error


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def warn(message: str) -> None:
    """Never raises, even if warnings are errors."""
    try:
        warnings.warn(f"scopeboard: {message}", RuntimeWarning, stacklevel=2)
    except RuntimeWarning as warning:
        with suppress(OSError, ValueError):
            print(warning, file=sys.stderr)
