"""What runs in place of the few functions that cannot run as they are in a recorded pass."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils.hooks import RemovableHandle

from .meta import MetaValues
from .nested import operands


class _Hooks(dict[int, Any]):
    """A dictionary that a handle can refer to weakly."""


def call(
    function: Callable[..., Any],
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    meta: MetaValues,
) -> Any:
    # The pass keeps no gradients, and must leave no hook on a weight.
    if function is torch.Tensor.register_hook:
        return RemovableHandle(_Hooks())
    if name in ("retain_grad", "backward") and not _require_grad(args[:1]):
        return None
    if function is torch.autograd.grad and not _require_grad(args[:1]):
        return tuple(torch.zeros_like(tensor) for tensor in operands(args[1]))
    if function is torch.nn.functional.batch_norm and args[0].shape[1:2] == (
        args[0].numel(),
    ):
        # An example is often a batch of one, which has no variance.
        kwargs = kwargs | {"training": args[1] is None}
    if name in ("tolist", "numpy") and args[0].is_meta:
        args = [meta.value(args[0]), *args[1:]]
    result = function(*args, **kwargs)
    if function is torch.tensor and result.is_meta and args and not operands(args):
        meta.remember_literal(
            result, torch.tensor(args[0], dtype=result.dtype, device="cpu")
        )
    return result


def _require_grad(value: object) -> bool:
    return any(tensor.requires_grad for tensor in operands(value))
