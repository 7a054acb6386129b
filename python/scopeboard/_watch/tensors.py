"""Finds tensors in nested values, and measures them without waiting for their device."""

from __future__ import annotations

import cmath
import dataclasses
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

# On the CPU, a tensor is widened to float64 in pieces that fit the cache.
_PIECE = 1 << 17
_HISTOGRAM_SAMPLE = 1 << 18
# Of a larger gradient on an accelerator, only a sample is checked.
_LARGE_GRADIENT = 1 << 22


def floats_in(value: object) -> list[Tensor]:
    """The dense floating-point tensors in tuples, lists, mappings and dataclasses, in order."""
    if isinstance(value, Tensor):
        is_dense = value.layout is torch.strided and not (
            value.is_nested or value.is_meta
        )
        is_float = value.is_floating_point() and value.element_size() > 1
        return [value] if is_dense and is_float and value.numel() else []
    if isinstance(value, Mapping):
        value = list(value.values())
    elif dataclasses.is_dataclass(value):
        value = [
            getattr(value, field.name, None) for field in dataclasses.fields(value)
        ]
    if isinstance(value, (tuple, list)):
        return [tensor for item in value for tensor in floats_in(item)]
    return []


def values_of(tensor: Tensor) -> Tensor:
    """The numbers that this process holds: a DTensor's shard, or a sparse tensor's entries."""
    tensor = tensor.detach()
    if type(tensor) is not Tensor and hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    if tensor.layout is not torch.strided:
        tensor = (tensor.coalesce() if tensor.is_sparse else tensor).values()
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def is_finite(tensor: Tensor) -> bool:
    """Waits for the device."""
    return bool(values_of(tensor).isfinite().all())


def norms(tensors: Sequence[Tensor]) -> list[Tensor]:
    """The L2 norms, summed in float64 so that they neither overflow nor lose small terms."""
    groups = defaultdict(list)
    for index, tensor in enumerate(tensors):
        groups[tensor.device, tensor.dtype].append(index)
    found: dict[int, Tensor] = {}
    for (device, _), indices in groups.items():
        group = [tensors[index] for index in indices]
        if device.type == "cpu":
            found.update(zip(indices, map(_norm_in_pieces, group)))
        else:
            wide = torch.float64 if device.type == "cuda" else torch.float32
            found.update(zip(indices, torch._foreach_norm(group, 2, dtype=wide)))
    return [found[index] for index in range(len(tensors))]


def _norm_in_pieces(tensor: Tensor) -> Tensor:
    if tensor.numel() <= _PIECE:
        whole = tensor.double().reshape(-1)
        return whole.dot(whole).sqrt()
    pieces = (piece.double() for piece in tensor.reshape(-1).split(_PIECE))  # type: ignore[no-untyped-call]
    return torch.stack([piece.dot(piece) for piece in pieces]).sum().sqrt()


def edges(gradient: Tensor) -> tuple[Tensor, ...]:
    """A few vectors that stand for a weight's gradient. That is a product of the layer's input and
    its output's gradient, so a NaN in one spoils a whole column, and in the other a whole row."""
    if type(gradient) is not Tensor or gradient.requires_grad or gradient.is_complex():
        gradient = values_of(gradient)
    shape = gradient.shape
    if gradient.layout is not torch.strided or not shape or 0 in shape:
        return (values_of(gradient).sum().reshape(1),)
    if len(shape) == 1:
        return (gradient,)
    column = gradient.as_strided((shape[0],), gradient.stride()[:1])
    return (column, gradient[0].reshape(-1)) if gradient.is_cpu else (column,)


def look_finite(gradients: list[Tensor]) -> bool:
    """A cheaper test than `edges`, for plain tensors on the CPU, where columns are slow to read.
    What spoils a column also flows back to the earlier layers, so only the first needs one."""
    first = gradients[0]
    if not first.is_cpu or set(map(type, gradients)) != {Tensor}:
        return False
    try:
        vectors = list(edges(first))
        for gradient in gradients:
            if len(strides := gradient.stride()) != 1:
                gradient = gradient.as_strided(strides[:1] or (1,), (1,))
            vectors.append(gradient)
        return cmath.isfinite(torch.cat(vectors).sum().item())
    except RuntimeError:
        # One of them is sparse, empty, or on another device.
        return False


def total(gradient: Tensor) -> Tensor:
    """The sum, as a vector of one number."""
    gradient = values_of(gradient)
    if not gradient.is_cpu and gradient.numel() > _LARGE_GRADIENT:
        gradient = gradient[..., ::1021]
    wide = torch.float64 if gradient.dtype is torch.float64 else torch.float32
    return gradient.sum(dtype=wide).reshape(1)


def sample(values: Tensor) -> Tensor:
    """A copy of evenly spaced values, for a histogram."""
    flat = values.reshape(-1)
    stride = max(math.ceil(len(flat) / _HISTOGRAM_SAMPLE), 1)
    # A stride that shares a factor with the shape would visit only some of the units.
    while math.gcd(stride, len(flat)) > 1:
        stride += 1
    return flat[::stride].clone()


def to_floats(scalars: Sequence[Tensor]) -> list[float]:
    """Waits once for each device."""
    groups = defaultdict(list)
    for index, scalar in enumerate(scalars):
        groups[scalar.device].append(index)
    found: dict[int, float] = {}
    for indices in groups.values():
        found.update(
            zip(indices, torch.stack([scalars[index] for index in indices]).tolist())
        )
    return [found[index] for index in range(len(scalars))]


class HostCopy:
    """Vectors on their way to the CPU, joined into one."""

    def __init__(self, vectors: list[Tensor]) -> None:
        device = vectors[-1].device
        try:
            self._values = torch.cat(vectors)
        except RuntimeError:
            self._values = torch.cat([vector.to(device) for vector in vectors])
        self._copied = None
        if device.type == "cuda":
            self._values = self._values.to("cpu", non_blocking=True)
            self._copied = torch.cuda.current_stream(device).record_event()

    def is_ready(self) -> bool:
        return self._copied is None or bool(self._copied.query())

    def get(self) -> Tensor:
        """Waits for the work that was queued before the copy, and not for any queued after it."""
        if self._copied is not None and not self._copied.query():
            self._copied.synchronize()
        return self._values.cpu()
