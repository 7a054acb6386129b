"""Counts the multiply-adds of products, convolutions, attention and RNNs."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from ..nested import operands

# The position of the left factor. Its last axis is the one that is summed over.
_PRODUCTS = {
    **dict.fromkeys(("mm", "bmm", "mv", "dot", "vdot", "_scaled_mm", "_int_mm"), 0),
    **dict.fromkeys(("addmm", "addmv", "baddbmm", "_addmm_activation"), 1),
}


def of_kernel(name: str, args: Sequence[Any], result: object) -> int:
    """For the kernels to which `linear`, `einsum` and the rest come down."""
    name = name.removesuffix("_")
    if name in _PRODUCTS:
        return operands(result)[0].numel() * int(args[_PRODUCTS[name]].shape[-1])
    if name == "addbmm":
        return int(args[1].numel() * args[2].shape[-1])
    if name in ("convolution", "_convolution"):
        positions = (
            args[0] if args[6] else operands(result)[0]
        )  # The 7th is `transposed`.
        return int(positions.numel() * math.prod(args[1].shape[1:]))
    if name == "_grouped_mm":
        left, right = args[:2]
        if left.dim() == 3 and right.dim() == 2:
            return int(left.shape[1] * right.numel())
        return int(left.numel() * right.shape[-1])
    if name.startswith("_scaled_dot_product") or name == "flex_attention":
        return _attention(*args[:3])
    return 0


def of_function(name: str, tensors: list[torch.Tensor], counted: int) -> int:
    """`counted` is the sum over its kernels, of which some are opaque."""
    if name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        steps = math.prod(tensors[0].shape[:-1])
        return steps * sum(
            weight.numel() for weight in tensors[1:] if weight.dim() == 2
        )
    if name == "bilinear":
        return math.prod(tensors[0].shape[:-1]) * tensors[2].numel()
    return counted


def _attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> int:
    return (
        math.prod(query.shape[:-1]) * key.shape[-2] * (key.shape[-1] + value.shape[-1])
    )
