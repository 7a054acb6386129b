"""Which op made the present value of each tensor. It keeps no tensor alive."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..memory import Region, plain, storage_of
from ..modules import ModuleTree, Weight
from ..trace import Op, Port, Scope


class _Value(NamedTuple):
    port: Port
    writes_seen: int
    """How many of its storage's writes the value already includes."""


@dataclass
class _History:
    """What happened to one storage."""

    origin: Port
    writes: list[tuple[Port, Region]] = field(default_factory=list)


class Dataflow:
    def __init__(self, tree: ModuleTree) -> None:
        self.ops: list[Op] = []
        self.weight_ops: dict[Weight, Op] = {}
        self._tree = tree
        self._values = WeakIdKeyDictionary()
        self._histories: Any = WeakIdKeyDictionary()

    def knows(self, tensor: torch.Tensor) -> bool:
        return plain(tensor) in self._values

    def _producer(self, tensor: torch.Tensor, reader: Scope) -> Port:
        """The op that last returned the tensor, or wrote to it directly."""
        if not self.knows(tensor):
            self._add_source(plain(tensor), reader)
        value: _Value = self._values[plain(tensor)]
        return value.port

    def _writes_through_aliases(
        self, tensor: torch.Tensor, parts: list[torch.Tensor]
    ) -> list[Port]:
        """The ops that changed these parts of a known tensor after its producer."""
        history = self._history(tensor)
        seen = self._values[plain(tensor)].writes_seen
        if history is None or len(history.writes) == seen:
            return []
        regions = [Region.of(part) for part in parts]
        found: dict[Port, None] = {}
        implied: set[Op] = set()
        for port, region in reversed(history.writes[seen:]):
            if any(region.overlaps(other) for other in regions):
                if port.op not in implied:
                    found[port] = None
                implied.update(source.op for source in port.op.inputs)
        return list(reversed(found))

    def sources(
        self,
        tensors: list[torch.Tensor],
        reader: Scope,
        results: Sequence[torch.Tensor] = (),
    ) -> list[Port]:
        """An op's inputs: each operand's producer, then the writes through views."""
        ports = [self._producer(tensor, reader) for tensor in tensors]
        writes: list[Port] = []
        for tensor in tensors:
            # A view depends only on the part that it shows.
            storage = storage_of(tensor)
            views = [item for item in results if storage_of(item) is storage]
            writes += self._writes_through_aliases(tensor, views or [tensor])
        return ports + [port for port in dict.fromkeys(writes) if port not in ports]

    def define(
        self, tensor: torch.Tensor, port: Port, written: Sequence[Region] = ()
    ) -> None:
        """Makes `port` the tensor's producer. `written` is what it changed in place."""
        seen = 0
        if (storage := storage_of(tensor)) is not None:
            history = self._histories.setdefault(storage, _History(port))
            history.writes += [(port, region) for region in written]
            seen = len(history.writes)
        self._values[plain(tensor)] = _Value(port, seen)

    def alias(
        self, tensor: torch.Tensor, original: torch.Tensor, reader: Scope
    ) -> None:
        """Lets a tensor stand for another, with no op between them."""
        port = self._producer(original, reader)
        if storage_of(tensor) is storage_of(original):
            self._values[plain(tensor)] = self._values[plain(original)]
        else:
            self.define(tensor, port)

    def _history(self, tensor: torch.Tensor) -> _History | None:
        storage = storage_of(tensor)
        return None if storage is None else self._histories.get(storage)

    def _add_source(self, tensor: torch.Tensor, reader: Scope) -> None:
        weight = self._tree.find_weight(tensor, reader.module)
        history = self._history(tensor)
        if weight in self.weight_ops:
            port = Port(self.weight_ops[weight], 0)
        elif not weight and history and history.origin.op.kind != "Constant":
            port = history.origin
        else:
            op = Op(weight.kind if weight else "Constant", reader, "constant")
            port = op.add_output(weight.tensor if weight else tensor)
            self.ops.append(op)
            if weight:
                self.weight_ops[weight] = op
        self.define(tensor, port)
        if weight is None or weight.tensor is tensor:
            self._values[tensor] = _Value(port, 0)
