"""Initializers for `get_variable`. Each is called with a shape and a dtype."""

import math
from dataclasses import dataclass
from typing import Any

from .._core import dtypes
from .._core.build import constant, either
from .._core.tensor import Tensor
from . import sources

# The standard deviation of a standard normal distribution that is cut at ±2.
_TRUNCATED_DEVIATION = 0.87962566103423978


@dataclass
class zeros_initializer:
    dtype: Any = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return sources.zeros(shape, either(dtype, self.dtype))


class ones_initializer(zeros_initializer):
    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return sources.ones(shape, either(dtype, self.dtype))


@dataclass
class constant_initializer:
    value: Any = 0
    dtype: Any = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return constant(self.value, either(dtype, self.dtype), shape)


@dataclass
class random_uniform_initializer:
    minval: Any = 0.0
    maxval: Any = None
    seed: int | None = None
    dtype: Any = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return sources.random_uniform(
            shape, self.minval, self.maxval, either(dtype, self.dtype), self.seed
        )


@dataclass
class random_normal_initializer:
    mean: Any = 0.0
    stddev: Any = 1.0
    seed: int | None = None
    dtype: Any = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return sources.random_normal(
            shape, self.mean, self.stddev, either(dtype, self.dtype), self.seed
        )


class truncated_normal_initializer(random_normal_initializer):
    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return sources.truncated_normal(
            shape, self.mean, self.stddev, either(dtype, self.dtype), self.seed
        )


@dataclass
class variance_scaling_initializer:
    """The variance is `scale` over the number of inputs, of outputs, or their mean."""

    scale: float = 1.0
    mode: str = "fan_in"
    distribution: str = "truncated_normal"
    seed: int | None = None
    dtype: Any = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        *window, inputs, outputs = shape if len(shape) > 1 else [math.prod(shape)] * 2
        fans = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}
        if self.mode not in fans:
            raise ValueError(f"mode must be one of {list(fans)}, not {self.mode!r}")
        deviation = math.sqrt(
            self.scale / max(1.0, fans[self.mode] * math.prod(window))
        )
        dtype = either(dtype, self.dtype)
        match self.distribution:
            case "uniform":
                return sources.random_uniform(
                    shape,
                    -math.sqrt(3) * deviation,
                    math.sqrt(3) * deviation,
                    dtype,
                    self.seed,
                )
            case "untruncated_normal":
                return sources.random_normal(shape, 0.0, deviation, dtype, self.seed)
            case "truncated_normal" | "normal":
                return sources.truncated_normal(
                    shape, 0.0, deviation / _TRUNCATED_DEVIATION, dtype, self.seed
                )
        raise ValueError(
            f"{self.distribution!r} is not uniform, truncated_normal or untruncated_normal"
        )


class glorot_uniform_initializer(variance_scaling_initializer):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class glorot_normal_initializer(variance_scaling_initializer):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)
