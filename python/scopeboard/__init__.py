"""Shows what a training program is doing. Importing it imports neither torch nor NumPy."""

from ._native import __version__
from ._writer import SummaryWriter

__all__ = ["SummaryWriter", "__version__"]
