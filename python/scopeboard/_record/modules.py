"""A model's modules and weights, by the names that they have without wrappers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from torch.nn import Module

# The attribute that holds the model. By class name, so that asking imports nothing.
_WRAPPERS = {
    "OptimizedModule": "_orig_mod",
    "DistributedDataParallel": "module",
    "DataParallel": "module",
    "ActivationWrapper": "_checkpoint_wrapped_module",
    "FullyShardedDataParallel": "_fsdp_wrapped_module",
}
_SHARDED = ("FullyShardedDataParallel", "FSDPModule")


def _torch_classes(module: Module) -> list[str]:
    return [
        cls.__name__
        for cls in type(module).__mro__
        if cls.__module__.startswith("torch.")
    ]


def wrapped(module: Module) -> Module | None:
    """The module that this one compiles, replicates or checkpoints."""
    for name in _torch_classes(module):
        if name in _WRAPPERS:
            return module._modules[_WRAPPERS[name]]
    return None


def is_sharded(module: Module) -> bool:
    return any(name in _SHARDED for name in _torch_classes(module))


def unwrap(module: Module) -> Module:
    while (inner := wrapped(module)) is not None:
        module = inner
    return module


def class_name(module: Module) -> str:
    if isinstance(module, torch.jit.ScriptModule):
        return str(getattr(module, "original_name", type(module).__name__))
    return type(module).__name__


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


@dataclass(eq=False)
class Place:
    """Where a module is in the model. A shared one belongs to its first parent."""

    module: Module
    parent: "Place | None"
    paths: list[str] = field(default_factory=list)

    def lineage(self) -> Iterator["Place"]:
        """This place, then its ancestors."""
        place: Place | None = self
        while place is not None:
            yield place
            place = place.parent


@dataclass(eq=False)
class Weight:
    """A parameter, a buffer, or a tensor that a module keeps as a plain attribute."""

    tensor: torch.Tensor
    kind: str
    names: list[str] = field(default_factory=list)
    owners: list[Place] = field(default_factory=list)


class ModuleTree:
    def __init__(self, model: Module) -> None:
        self.root = unwrap(model)
        self.modules = list(model.modules())
        """With the wrappers."""
        self.places: dict[int, Place] = {}
        """By the id of the module, parents first."""
        self.weights: dict[int, Weight] = {}
        """By the id of the tensor."""
        self._find_modules()
        for kind, table in (
            ("Parameter", "_parameters"),
            ("Buffer", "_buffers"),
            ("Constant", ""),
        ):
            for place in self.places.values():
                held = getattr(place.module, table) if table else vars(place.module)
                for name, value in held.items():
                    if isinstance(value, torch.Tensor):
                        self._add_weight(value, kind, place, name)
        self._by_name = {
            name: weight for weight in self.weights.values() for name in weight.names
        }

    def _find_modules(self) -> None:
        pending: list[tuple[Module, str, Place | None, tuple[int, ...]]] = [
            (self.root, "", None, ())
        ]
        while pending:
            module, path, parent, ancestors = pending.pop()
            place = self.places.setdefault(id(module), Place(module, parent))
            place.paths.append(path)
            ancestors += (id(module),)
            for name, child in reversed(list(module._modules.items())):
                if child is not None and id(unwrap(child)) not in ancestors:
                    pending.append((unwrap(child), join(path, name), place, ancestors))

    def _add_weight(
        self, tensor: torch.Tensor, kind: str, owner: Place, name: str
    ) -> None:
        weight = self.weights.setdefault(id(tensor), Weight(tensor, kind))
        if weight.kind == kind:
            weight.names += [join(path, name) for path in owner.paths]
            weight.owners.append(owner)

    def find_weight(self, tensor: torch.Tensor, user: Module) -> Weight | None:
        """FSDP and `functional_call` put other tensors in the weights' places."""
        if weight := self.weights.get(id(tensor)):
            return weight
        if isinstance(user, torch.jit.ScriptModule):
            return None
        for name, value in user._parameters.items():
            if value is tensor:
                return self._by_name.get(join(self.place(user).paths[0], name))
        return None

    def place(self, module: Module) -> Place:
        return self.places[id(module)]

    def relative(self, paths: list[str], base: Module) -> str:
        """The shortest path as seen from `base`, or the first if none is below it."""
        prefixes = [join(path, "") for path in self.place(base).paths]
        below = [
            path.removeprefix(prefix)
            for prefix in prefixes
            for path in paths
            if path and path.startswith(prefix)
        ]
        return min(below, key=lambda path: path.count("."), default=paths[0])
