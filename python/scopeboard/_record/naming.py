"""Gives each scope and op its name, and each weight and uncalled module its place."""

import re
from collections import Counter

import torch

from .modules import ModuleTree, Place, Weight, class_name
from .nodes import Attribute, Node
from .trace import Op, Scope, control_inputs, without_dead_ops

_MAX_SETTINGS = 160
_CONTAINERS = (
    torch.nn.Identity,
    torch.nn.Sequential,
    torch.nn.ModuleList,
    torch.nn.ModuleDict,
    torch.nn.ParameterList,
    torch.nn.ParameterDict,
)


def name_nodes(
    tree: ModuleTree, scopes: list[Scope], ops: list[Op], weights: dict[Weight, Op]
) -> list[Node]:
    return _Graph(tree, scopes, ops, weights).nodes()


class _Names:
    """Hands out names that no node or scope has yet."""

    def __init__(self) -> None:
        self._taken = {"recording", "input", "output", "uncalled"}
        self._tries: Counter[tuple[str, str]] = Counter()

    def take(self, scope: str, label: str, suffix: str = "_") -> str:
        label = re.sub(r"[/:^\s\ud800-\udfff]", "_", label) or "_"
        name = first = f"{scope}/{label}" if scope else label
        while name in self._taken:
            self._tries[first, suffix] += 1
            name = f"{first}{suffix}{self._tries[first, suffix] + (suffix == '#')}"
        self._taken.add(name)
        return name


class _Graph:
    def __init__(
        self,
        tree: ModuleTree,
        scopes: list[Scope],
        ops: list[Op],
        weights: dict[Weight, Op],
    ) -> None:
        self._tree = tree
        self._names = _Names()
        self._ops = without_dead_ops(ops)
        self._weights = {op: weight for weight, op in weights.items()}
        self._prefixes: dict[Scope, str] = {}
        self._first_calls: dict[Place, Scope] = {}
        self._uncalled: list[Scope] = []
        for scope in scopes:
            self._add_scope(scope)
        self._add_uncalled_modules()
        self._place_weights()

    def _add_scope(self, scope: Scope, top: str = "") -> None:
        place = self._tree.place(scope.module)
        self._first_calls.setdefault(place, scope)
        if scope.parent is None:
            prefix, label = top, place.paths[0]
        else:
            prefix = self._prefixes[scope.parent]
            label = self._tree.relative(place.paths, scope.parent.module)
        self._prefixes[scope] = self._names.take(
            prefix, label or class_name(scope.module), "#"
        )

    def _add_uncalled_modules(self) -> None:
        used = set(self._first_calls)
        used.update(owner for item in self._weights.values() for owner in item.owners)
        used = {ancestor for place in used for ancestor in place.lineage()}
        fused = {
            id(op.scope.module)
            for op in self._ops
            if op.scope and "attention" in op.kind
        }
        holders = {weight.owners[0] for weight in self._parameters()}
        for place in self._tree.places.values():
            module, parent = place.module, place.parent
            if place in used or parent is None:
                continue
            if place not in holders and not module._modules:
                if isinstance(module, _CONTAINERS):
                    continue
                # TorchScript hides its calls. Fused attention reads a Dropout's rate.
                if isinstance(parent.module, torch.jit.ScriptModule) and parent in used:
                    continue
                if isinstance(module, torch.nn.Dropout) and id(parent.module) in fused:
                    continue
            scope = Scope(module, None if parent in used else self._first_calls[parent])
            self._add_scope(scope, "uncalled")
            self._uncalled.append(scope)

    def _parameters(self) -> list[Weight]:
        return [
            weight
            for weight in self._tree.weights.values()
            if weight.kind == "Parameter"
        ]

    def _place_weights(self) -> None:
        used = set(self._weights.values())
        for weight in self._parameters():
            if weight not in used:
                op = Op(weight.kind, None)
                op.add_output(weight.tensor)
                self._ops.append(op)
                self._weights[op] = weight
        uncalled = set(self._uncalled)
        for op, weight in self._weights.items():
            homes = [self._first_calls.get(owner) for owner in weight.owners]
            called = [scope for scope in homes if scope and scope not in uncalled]
            nearest = (
                self._first_calls.get(place) for place in weight.owners[0].lineage()
            )
            op.scope = called[0] if called else op.scope or next(filter(None, nearest))
            op.label = self._tree.relative(weight.names, op.scope.module)
            op.attributes["_name"] = weight.names[0]
            if len(weight.names) > 1:
                op.attributes["_aliases"] = weight.names[1:]
            if weight.kind != "Constant":
                op.attributes["_trainable"] = weight.tensor.requires_grad
        occupied = {op.scope for op in self._ops} | {
            scope.parent for scope in self._uncalled
        }
        self._ops += [
            Op("Module", scope) for scope in self._uncalled if scope not in occupied
        ]

    def nodes(self) -> list[Node]:
        names: dict[Op, str] = {}
        for op in sorted(self._ops, key=lambda op: op not in self._weights):
            prefix = self._prefixes[op.scope] if op.scope else op.kind.lower()
            names[op] = self._names.take(prefix, op.label or op.kind)
        nodes, controls = [self._header()], control_inputs(self._ops)
        for op in self._ops:
            inputs = [
                f"{names[source]}:{at}" if at else names[source]
                for source, at in op.inputs
            ]
            inputs += [f"^{names[source]}" for source in controls.get(op, ())]
            dtypes: dict[str, Attribute] = {"_dtypes": op.dtypes} if op.dtypes else {}
            attributes = {
                key: _encodable(value) for key, value in op.attributes.items()
            }
            nodes.append(
                Node(names[op], op.kind, inputs, "", op.shapes, attributes | dtypes)
            )
        return nodes

    def _header(self) -> Node:
        occupied = {next(iter(self._prefixes))}
        for op in self._ops:
            scope = op.scope
            while scope and scope not in occupied:
                occupied.add(scope)
                scope = scope.parent
        scopes = [scope for scope in self._prefixes if scope in occupied]
        attributes: dict[str, Attribute] = {
            "version": 1,
            "model": class_name(self._tree.root),
            "framework": f"torch {torch.__version__.partition('+')[0]}",
            "scopes": [self._prefixes[scope] for scope in scopes],
            "modules": [self._tree.place(scope.module).paths[0] for scope in scopes],
            "classes": [class_name(scope.module) for scope in scopes],
            "settings": [_settings(scope.module) for scope in scopes],
        }
        if self._uncalled:
            attributes["uncalled"] = [self._prefixes[scope] for scope in self._uncalled]
        return Node("recording", "ScopeboardRecording", attributes=attributes)


def _settings(module: torch.nn.Module) -> str:
    if isinstance(module, torch.jit.ScriptModule):
        return ""
    try:
        return " ".join(module.extra_repr().split())[:_MAX_SETTINGS]
    except Exception:  # noqa: BLE001 (it can still be drawn)
        return ""


def _encodable(value: Attribute) -> Attribute:
    """A file name that is not UTF-8 comes to Python with lone surrogates."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
