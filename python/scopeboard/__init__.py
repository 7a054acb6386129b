"""Shows what a training program is doing. Importing it imports neither torch nor NumPy."""

from typing import Any as _Any

from ._drawing import Drawing, graph
from ._logs import Logs, read
from ._native import __version__
from ._writer import SummaryWriter

__all__ = ["Drawing", "Logs", "SummaryWriter", "__version__", "graph", "read"]


def load_ipython_extension(shell: _Any) -> None:
    """Adds `%scopeboard`. IPython calls this for `%load_ext scopeboard`."""
    from ._magic import scopeboard

    shell.register_magic_function(scopeboard, magic_kind="line")
