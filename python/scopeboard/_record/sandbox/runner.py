"""Runs functions and kernels so that they can be undone, and need no other rank."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_map_only
from torch.utils.hooks import RemovableHandle

from ..nested import operands
from ..observe.kernels import written_by
from ..observe.runner import Runner
from . import collectives
from .meta import MetaValues
from .undo import Undo

# These check their devices before any kernel runs.
_RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}


class _Hooks(dict[int, Any]):
    """A dictionary that a handle can refer to weakly."""


class SandboxRunner(Runner):
    is_real = False

    def __init__(self, undo: Undo) -> None:
        self._undo = undo
        self._meta = MetaValues()

    def run_function(
        self,
        function: Callable[..., Any],
        name: str,
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Any:
        # A weight that autocast cached now would get no gradient later in its region.
        torch.set_autocast_cache_enabled(False)
        # The pass has no gradients, and must leave no hook on a weight.
        if function is torch.Tensor.register_hook:
            return RemovableHandle(_Hooks())
        if name in ("retain_grad", "backward") and not _require_grad(args[:1]):
            return None
        if function is torch.autograd.grad and not _require_grad(args[:1]):
            return tuple(torch.zeros_like(tensor) for tensor in operands(args[1]))
        if function is torch.nn.functional.batch_norm and _has_no_variance(args[0]):
            kwargs = kwargs | {"training": args[1] is None}
        elif name == "set_data":
            self._undo.before_change_of_layout(args[0])
        elif name in ("tolist", "numpy", "format") and args[0].is_meta:
            args = [self._meta.value(args[0]), *args[1:]]
        elif name in _RECURRENT and any(item.is_meta for item in operands(args)):
            args = tree_map_only(torch.Tensor, _floats_to_meta, args)
        result = function(*args, **kwargs)
        if function is torch.tensor and result.is_meta and args and not operands(args):
            value = torch.tensor(args[0], dtype=result.dtype, device="cpu")
            self._meta.remember(result, value)
        return result

    def run_kernel(
        self, kernel: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        tensors, written = operands((args, kwargs)), written_by(kernel, args, kwargs)
        self._undo.before_kernel(kernel, args, kwargs, written)
        if collectives.is_collective(kernel):
            result = collectives.run_alone(kernel, args, kwargs)
        elif (
            any(item.is_meta for item in tensors) or str(kwargs.get("device")) == "meta"
        ):
            result = self._meta.run(kernel, args, kwargs, written)
        else:
            result = kernel(*args, **kwargs)
        self._undo.note_new(operands(result), tensors)
        return result


def _require_grad(value: object) -> bool:
    return any(tensor.requires_grad for tensor in operands(value))


def _floats_to_meta(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to("meta") if tensor.is_floating_point() else tensor


def _has_no_variance(batch: torch.Tensor) -> bool:
    """An example is often a batch of one, on which a BatchNorm could not train."""
    return batch.shape[1:2] == (batch.numel(),)
