"""Measures the outputs of a model's layers during one forward pass."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.autograd.graph import Node
from torch.utils._python_dispatch import _disable_current_modes

from .tensors import floats_in, norms, sample, to_floats, values_of

# These pass on little or no gradient from a unit that is never positive.
_RECTIFIERS = (
    nn.ReLU,
    nn.ReLU6,
    nn.LeakyReLU,
    nn.ELU,
    nn.GELU,
    nn.SiLU,
    nn.Mish,
    nn.Hardswish,
)
_RECTIFIER_NODES = tuple(
    f"{name}Backward"
    for name in ("Relu", "LeakyRelu", "Elu", "Gelu", "Silu", "Mish", "Hardswish")
)
_CHANNELS_FIRST = (
    nn.modules.conv._ConvNd,
    nn.modules.batchnorm._NormBase,
    nn.GroupNorm,
)


@dataclass
class _Output:
    name: str
    call: int
    """How many calls of this module came before it in the pass."""
    norm: Tensor
    sample: Tensor | None
    peaks: Tensor | None = None
    """The highest value of each unit."""
    is_rectified: bool = False


class Activations:
    def __init__(self, has_samples: bool) -> None:
        self.outputs: list[_Output] = []
        self.has_samples = has_samples
        self._calls: Counter[str] = Counter()
        self._unit_axis: int | None = None
        # The outputs that a function such as `F.relu` may yet take, by their node in autograd.
        self._unclaimed: dict[Node, _Output] = {}
        self._claimed: set[Node] = set()

    def add(self, name: str, module: nn.Module, output: object) -> None:
        """Measures the output at once, since the next op may overwrite it."""
        tensors = floats_in(output)
        if not tensors:
            return
        node, has_weights = tensors[0].grad_fn, bool(module._parameters)
        if has_weights:
            self._unit_axis = 1 if isinstance(module, _CHANNELS_FIRST) else -1
        # Selective checkpointing counts the ops that it sees, and expects them again.
        with _disable_current_modes():
            values = values_of(tensors[0])
            # A mask is made of -inf or of the lowest finite number.
            unmasked = torch.threshold(values, torch.finfo(values.dtype).min / 2, 0.0)
            sampled = sample(unmasked) if self.has_samples else None
            found = _Output(name, self._calls[name], norms([unmasked])[0], sampled)
            found.is_rectified = isinstance(module, _RECTIFIERS)
            if found.is_rectified or (has_weights and node is not None):
                found.peaks = self._peaks(values)
        self._calls[name] += 1
        self.outputs.append(found)
        if node is not None and found.is_rectified:
            self._claimed.add(node)
        elif node is not None and has_weights:
            self._unclaimed.setdefault(node, found)

    def _peaks(self, values: Tensor) -> Tensor:
        if values.dim() < 2:
            return values.reshape(-1).clone()
        unit_axis = (self._unit_axis or (1 if values.dim() > 3 else -1)) % values.dim()
        return values.amax([axis for axis in range(values.dim()) if axis != unit_axis])

    def finish(self, outputs: Sequence[Tensor]) -> None:
        """Finds the layers whose output went straight into a rectifier that is not a module."""
        for node in nodes_behind(outputs):
            if node not in self._claimed and node.name().startswith(_RECTIFIER_NODES):
                source = node.next_functions[0][0]
                if source in self._unclaimed:
                    self._unclaimed[source].is_rectified = True
        self._unclaimed.clear()
        self._claimed.clear()

    def first_non_finite(self) -> str | None:
        values = to_floats([output.norm for output in self.outputs])
        broken = (
            it.name for it, norm in zip(self.outputs, values) if not math.isfinite(norm)
        )
        return next(broken, None)


def nodes_behind(outputs: Sequence[Tensor]) -> set[Node]:
    """The nodes of autograd's graph that the outputs depend on."""
    pending: list[Node | None] = [output.grad_fn for output in outputs]
    seen = set()
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            pending.extend(source for source, _ in node.next_functions)
    return seen


def _by_module(passes: Sequence[Activations]) -> dict[str, list[_Output]]:
    found = defaultdict(list)
    for activations in passes:
        for output in activations.outputs:
            if output.name:
                found[output.name].append(output)
    return found


def scalars(passes: Sequence[Activations]) -> Iterator[tuple[str, float]]:
    """Treats the passes as one batch, so that accumulating gradients changes no figure."""
    modules = _by_module(passes)
    values = iter(
        to_floats([output.norm for outputs in modules.values() for output in outputs])
    )
    units: dict[str, Tensor] = {}
    for name, outputs in modules.items():
        yield f"activation_norm/{name}", math.hypot(*(next(values) for _ in outputs))
        # Each call within a pass has units of its own: a ResNet block uses one ReLU three times.
        calls: dict[tuple[int, int], Tensor] = {}
        for output in outputs:
            if output.is_rectified and output.peaks is not None:
                key = output.call, len(output.peaks)
                calls[key] = (
                    calls[key].maximum(output.peaks) if key in calls else output.peaks
                )
        if calls:
            units[name] = torch.cat(list(calls.values()))
    dead = to_floats([(peaks <= 0).sum() for peaks in units.values()])
    for (name, peaks), count in zip(units.items(), dead):
        yield f"dead_units/{name}", count / len(peaks)


def histograms(passes: Sequence[Activations]) -> Iterator[tuple[str, Tensor]]:
    for name, outputs in _by_module(passes).items():
        if samples := [
            output.sample for output in outputs if output.sample is not None
        ]:
            yield f"activations/{name}", torch.cat(samples)
