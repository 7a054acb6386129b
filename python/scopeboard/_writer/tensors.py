"""Gets the values out of any tensor. It imports torch only if the program already has."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING, Any, TypeGuard

from .errors import NoValuesError

if TYPE_CHECKING:
    from torch import Tensor


def is_tensor(value: object) -> TypeGuard[Tensor]:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def on_cpu(tensor: Tensor) -> Tensor:
    """A dense tensor that NumPy can view. It shares the memory where that is possible."""
    if tensor.is_meta:
        raise NoValuesError
    if hasattr(tensor, "placements"):
        tensor = _replica(tensor)
    if sys.modules["torch"].nn.parameter.is_lazy(tensor):
        raise ValueError("the parameter of a lazy module has no values yet")
    # An error of the device is not an error in the argument, so it is not caught.
    tensor = tensor.detach().cpu()
    try:
        return _dense(tensor)
    except RuntimeError as error:
        raise TypeError(
            f"this {tensor.dtype} tensor cannot be read: {error}"
        ) from error


def _replica(distributed: Any) -> Any:
    # Gathering the shards would hang unless every rank made the call.
    if not all(placement.is_replicate() for placement in distributed.placements):
        raise ValueError("the DTensor is sharded: call full_tensor() on every rank")
    return distributed.to_local()


def _dense(tensor: Tensor) -> Tensor:
    import torch

    if tensor.is_nested:
        return torch.cat([_dense(part).reshape(-1) for part in tensor.unbind()])
    if tensor.is_quantized:
        return tensor.dequantize()
    if re.fullmatch(r"torch\.(bits.*|u?int[1-7])", str(tensor.dtype)):
        raise TypeError(f"PyTorch cannot convert a {tensor.dtype} tensor to numbers")
    if tensor.is_mkldnn:
        tensor = tensor.to_dense()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    elif tensor.dtype == torch.complex32:
        tensor = tensor.to(torch.complex64)
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    return tensor.resolve_conj().resolve_neg()
