"""Repeats a pass that gave NaN or infinity, to find the module in which that value began."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.graph import Node

from .activations import nodes_behind
from .replay import Call
from .tensors import floats_in, is_finite, values_of


class Culprit(NamedTuple):
    module: str
    """Empty for the model itself."""
    source: Literal["input", "weight", "output", "loss", "gradient", "rank", "inside"]
    """With "inside", the value began somewhere in the module."""


@dataclass(eq=False)
class _Frame:
    """One call of a module. A value is broken if it is NaN or +inf: -inf may be a mask."""

    name: str
    has_broken_input: bool = False
    has_broken_weight: bool = False
    has_broken_output: bool = False
    has_returned: bool = False
    minus_infinity_from: Culprit | None = None
    """What made the -inf in the module's first input, if it has any."""
    children: list[_Frame] = field(default_factory=list)
    nodes: range = range(0)
    """The sequence numbers of the autograd nodes that the call made."""

    def culprit(self) -> Culprit:
        if self.has_broken_input:
            return Culprit(self.name, "input")
        if self.has_broken_weight:
            return Culprit(self.name, "weight")
        return self.minus_infinity_from or Culprit(self.name, "output")


def _is_broken(value: object) -> bool:
    return any(not values_of(tensor).amax() < math.inf for tensor in floats_in(value))


def _has_minus_infinity(tensor: Tensor) -> bool:
    return bool(values_of(tensor).isneginf().any())


class _Tracer:
    def __init__(self) -> None:
        self.top = _Frame("")
        self.first_broken: _Frame | None = None
        self._stack = [self.top]
        self._minus_infinity_from: Culprit | None = None

    def before(self, name: str, module: nn.Module, args: Any, kwargs: Any) -> None:
        frame = _Frame(name, has_broken_input=_is_broken((args, kwargs)))
        frame.has_broken_weight = not all(
            map(is_finite, module.parameters(recurse=False))
        )
        frame.nodes = range(torch._C._autograd._get_sequence_nr(), 0)
        if any(map(_has_minus_infinity, floats_in((args, kwargs))[:1])):
            caller = self._stack[-1]
            made = (
                Culprit(name, "input")
                if caller is self.top
                else Culprit(caller.name, "output")
            )
            self._minus_infinity_from = self._minus_infinity_from or made
            frame.minus_infinity_from = self._minus_infinity_from
        self._stack[-1].children.append(frame)
        self._stack.append(frame)

    def after(self, name: str, module: nn.Module, args: Any, output: object) -> None:
        frame = self._stack.pop()
        frame.has_returned, frame.has_broken_output = True, _is_broken(output)
        frame.nodes = range(frame.nodes.start, torch._C._autograd._get_sequence_nr())
        if frame.has_broken_output and self.first_broken is None:
            self.first_broken = frame
        if not any(map(_has_minus_infinity, floats_in(output)[:1])):
            self._minus_infinity_from = None
        elif self._minus_infinity_from is None:
            source: Any = "weight" if frame.has_broken_weight else "output"
            self._minus_infinity_from = Culprit(name, source)

    def origin(self) -> Culprit | None:
        """Descends into the first call with a broken output, so a NaN that its own block masks
        is passed over."""
        frame = self.top
        while child := next(filter(_leads_to_nan, frame.children), None):
            if (
                child.has_broken_input
                and not frame.has_broken_input
                and frame is not self.top
            ):
                break
            frame = child
        return None if frame is self.top else frame.culprit()

    def maker_of(self, node: Node) -> str:
        frame, number = self.top, node._sequence_nr()
        while child := next((it for it in frame.children if number in it.nodes), None):
            frame = child
        return frame.name


def _leads_to_nan(frame: _Frame) -> bool:
    if frame.has_returned:
        return frame.has_broken_output
    return frame.has_broken_input or any(map(_leads_to_nan, frame.children))


def blame_output(call: Call) -> Culprit | None:
    """`None` if the pass cannot be repeated, or is finite the second time."""
    tracer = _Tracer()
    # The model may raise because of the NaN. The calls before that still tell where it began.
    with (
        suppress(Exception),
        call.replay(tracer.before, tracer.after) as forward,
        torch.no_grad(),
    ):
        forward()
    return tracer.origin()


def blame_gradient(call: Call, gradients: Mapping[int, Tensor]) -> Culprit | None:
    """`gradients` are those of the call's outputs, by position. `None` if the backward pass is
    finite the second time. Raises if the pass cannot be repeated."""
    tracer = _Tracer()
    origins: dict[Node, Node] = {}
    reached_leaves: list[Node] = []

    def follow(node: Node, results: tuple[Tensor | None, ...], _: object) -> None:
        for (target, _), result in zip(node.next_functions, results):
            if target is not None and result is not None and not is_finite(result):
                origin = origins.setdefault(target, origins.get(node, node))
                if hasattr(target, "variable"):
                    reached_leaves.append(origin)

    with call.replay(tracer.before, tracer.after) as forward, torch.enable_grad():
        results = floats_in(forward())
        outputs = [results[position] for position in gradients]
        nodes = nodes_behind(outputs)
        leaves = [node.variable for node in nodes if hasattr(node, "variable")]
        with ExitStack() as hooks:
            for node in nodes:
                hooks.enter_context(node.register_hook(partial(follow, node)))
            torch.autograd.grad(
                outputs, leaves, list(gradients.values()), allow_unused=True
            )
    if not reached_leaves:
        return None
    # A later op may have hidden a broken output, as `tanh` hides infinity.
    if tracer.first_broken is not None:
        return tracer.first_broken.culprit()
    return Culprit(tracer.maker_of(reached_leaves[0]), "gradient")
