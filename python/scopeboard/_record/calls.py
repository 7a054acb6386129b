"""Follows the calls of modules, by attributes that it sets on each module for the pass."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn import Module
from torch.utils._pytree import tree_map_only

from .modules import ModuleTree, wrapped
from .trace import Scope

OnError = Callable[[Exception, Scope, object], None]


class Calls:
    def __init__(self, tree: ModuleTree) -> None:
        self._tree = tree
        self._thread = threading.get_ident()
        self.current = Scope(tree.root, None)
        self.scopes = [self.current]

    @contextmanager
    def following(self, on_error: OnError) -> Iterator[None]:
        """`on_error` gets each exception that leaves a module, with its scope and arguments.

        Forward hooks would miss `module.forward(x)`, and would change what a compiled module runs.
        """
        replaced: list[tuple[dict[str, Any], str, dict[str, Any]]] = []

        def replace(module: Module, name: str, value: object) -> None:
            attributes = vars(module)
            replaced.append((attributes, name, dict(attributes)))
            attributes[name] = value

        try:
            for module in self._tree.modules:
                if (inner := wrapped(module)) is not None:
                    replace(
                        module, "forward", functools.partial(_bypass, module, inner)
                    )
                elif id(module) in self._tree.places and hasattr(module, "forward"):
                    forward = self._scoped(
                        module, module.forward, on_error, is_forward=True
                    )
                    replace(module, "forward", forward)
                    # `Module.__call__` prefers this to `_call_impl`, which runs the hooks.
                    call = self._scoped(
                        module, module._call_impl, on_error, is_forward=False
                    )
                    replace(module, "_compiled_call_impl", call)
            yield
        finally:
            for attributes, name, before in replaced:
                if name in before:
                    attributes[name] = before[name]
                else:
                    attributes.pop(name, None)

    def _scoped(
        self,
        module: Module,
        function: Callable[..., Any],
        on_error: OnError,
        *,
        is_forward: bool,
    ) -> Callable[..., Any]:
        @functools.wraps(function)
        def scoped(*args: Any, **kwargs: Any) -> Any:
            if threading.get_ident() != self._thread:
                return function(*args, **kwargs)
            scope = outer = self.current
            if outer.module is not module or outer.in_forward:
                scope = Scope(module, outer)
                self.scopes.append(scope)
            try:
                self.current, scope.in_forward = scope, is_forward
                return function(*args, **kwargs)
            except Exception as error:
                on_error(error, scope, (args, kwargs))
                raise
            finally:
                self.current, scope.in_forward = outer, False

        return scoped


def _bypass(wrapper: Module, inner: Module, /, *args: Any, **kwargs: Any) -> Any:
    """Calls a wrapper's module with no compilation, replica or collective."""
    if vars(wrapper).get("device_ids"):
        device = next((parameter.device for parameter in inner.parameters()), None)
        args, kwargs = tree_map_only(
            torch.Tensor, lambda item: item.to(device), (args, kwargs)
        )
    return inner(*args, **kwargs)
