"""Python's logger `tensorflow`, as in `tf.logging`. The engine itself logs nothing there."""

import logging as _logging
from logging import DEBUG, ERROR, INFO
from logging import WARNING as WARN

__all__ = [
    "DEBUG",
    "ERROR",
    "INFO",
    "WARN",
    "error",
    "info",
    "set_verbosity",
    "warning",
]

_logger = _logging.getLogger("tensorflow")
info, warning, error = _logger.info, _logger.warning, _logger.error


def set_verbosity(v: int) -> None:
    _logger.setLevel(v)
    if not _logger.hasHandlers():
        _logger.addHandler(_logging.StreamHandler())
