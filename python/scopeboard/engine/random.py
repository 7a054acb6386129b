"""TensorFlow's later names for the random ops."""

from ._core.graph import set_random_seed
from ._ops.sources import multinomial, truncated_normal
from ._ops.sources import random_normal as normal
from ._ops.sources import random_uniform as uniform

__all__ = ["multinomial", "normal", "set_random_seed", "truncated_normal", "uniform"]
