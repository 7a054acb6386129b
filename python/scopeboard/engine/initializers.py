"""TensorFlow's later names for the initializers."""

from ._core.variables import global_variables_initializer as global_variables
from ._ops.initializers import constant_initializer as constant
from ._ops.initializers import glorot_normal_initializer as glorot_normal
from ._ops.initializers import glorot_uniform_initializer as glorot_uniform
from ._ops.initializers import ones_initializer as ones
from ._ops.initializers import random_normal_initializer as random_normal
from ._ops.initializers import random_uniform_initializer as random_uniform
from ._ops.initializers import truncated_normal_initializer as truncated_normal
from ._ops.initializers import variance_scaling_initializer as variance_scaling
from ._ops.initializers import zeros_initializer as zeros

__all__ = [
    "constant",
    "global_variables",
    "glorot_normal",
    "glorot_uniform",
    "ones",
    "random_normal",
    "random_uniform",
    "truncated_normal",
    "variance_scaling",
    "zeros",
]
