"""What a pass did, before anything has a name in the graph. It holds no tensor."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch

from .nodes import Attribute


@dataclass(eq=False, slots=True)
class Scope:
    """One call of a module."""

    module: torch.nn.Module
    parent: "Scope | None"
    in_forward: bool = False


@dataclass(eq=False, slots=True)
class Op:
    kind: str
    scope: Scope | None
    """None for inputs, outputs and weights."""
    label: str = ""
    """The last part of the node's name, if that is not `kind`."""
    inputs: list["Port"] = field(default_factory=list)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    shapes: list[list[int]] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)

    def add_output(self, tensor: torch.Tensor) -> "Port":
        self.shapes.append(_shape(tensor))
        self.dtypes.append(str(tensor.dtype).removeprefix("torch."))
        return Port(self, len(self.shapes) - 1)


class Port(NamedTuple):
    op: Op
    output: int


def _shape(tensor: torch.Tensor) -> list[int]:
    if torch.nn.parameter.is_lazy(tensor):
        return [0]
    if tensor.is_nested:
        return [tensor.size(0)] + [-1] * (tensor.dim() - 1)
    return [size if isinstance(size, int) else -1 for size in tensor.shape]


def without_dead_ops(ops: list[Op]) -> list[Op]:
    """Drops what neither comes from an input or a parameter, nor leads anywhere.

    Such ops are bookkeeping, like the count of batches in a BatchNorm, or a counter
    deep in a returned cache.
    """
    live: set[Op] = set()
    for op in ops:
        if (
            op.kind in ("Input", "Parameter")
            or (op.kind == "Output" and op.label.count(".") < 2)
            or "_error" in op.attributes
            or any(port.op in live for port in op.inputs)
        ):
            live.add(op)
    for op in reversed(ops):
        if op in live:
            live.update(port.op for port in op.inputs)
    return [op for op in ops if op in live]


def control_inputs(ops: list[Op]) -> dict[Op, list[Op]]:
    """Leads each op that gave Python a value to the next op on the way to an output.

    Python may have chosen that op, or its arguments, by the value.
    """
    needed: set[Op] = set()
    found: dict[Op, list[Op]] = {}
    following = None
    for op in reversed(ops):
        if op.kind == "Output" or "_error" in op.attributes or op in needed:
            needed.update(port.op for port in op.inputs)
            if op.scope and op.kind not in ("Parameter", "Buffer", "Constant"):
                following = op
        elif following and op.inputs and not op.shapes:
            found.setdefault(following, []).insert(0, op)
    return found
