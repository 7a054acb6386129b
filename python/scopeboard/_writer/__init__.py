"""`SummaryWriter`. Its `methods` check arguments, call `encode`, and write to `files`."""

from .methods.distributions import DistributionMethods
from .methods.media import MediaMethods
from .methods.models import ModelMethods
from .methods.scalars import ScalarMethods


class SummaryWriter(ScalarMethods, DistributionMethods, MediaMethods, ModelMethods):
    """Writes event files, with the calls of PyTorch's and tensorboardX's writers.

    >>> with SummaryWriter("runs/a") as writer:
    ...     for step in range(100):
    ...         writer.add_scalar("loss", 1 / (step + 1), step)

    A value may be a tensor of any dtype on any device, a NumPy value, or Python numbers.
    Events reach the file within 100 ms, so there is no need to flush.
    """
