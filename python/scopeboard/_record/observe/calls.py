"""Follows the calls of modules, by attributes that it sets on each for the pass.

Forward hooks would miss `module.forward(x)`, and the ops of the module's other hooks.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from torch.nn import DataParallel, Module

from ..._own_work import own_work
from ..modules import ModuleTree
from ..trace import Scope
from .compilers import uncompiled

OnError = Callable[[Exception, Scope, object], None]


class Calls:
    def __init__(self, tree: ModuleTree) -> None:
        self._tree = tree
        self._thread: int | None = None
        self.current = Scope(tree.root, None)
        self.scopes = [self.current]

    @contextmanager
    def following(self, on_error: OnError) -> Iterator[None]:
        """`on_error` gets each exception that leaves a module, and its arguments."""
        # A replica would share these attributes, and so call the original.
        replicated = {
            id(module)
            for wrapper in self._tree.modules
            if isinstance(wrapper, DataParallel) and len(wrapper.device_ids or ()) > 1
            if "forward" not in vars(wrapper)
            for module in wrapper.modules()
        }
        scoped = uncompiled(self._run)
        with ExitStack() as stack:
            self._thread = threading.get_ident()
            stack.callback(setattr, self, "_thread", None)
            for place in self._tree.places.values():
                module = place.module
                if id(module) in replicated or not hasattr(module, "forward"):
                    continue
                # `Module.__call__` prefers `_compiled_call_impl` to `_call_impl`.
                for name, function in (
                    ("forward", module.forward),
                    ("_compiled_call_impl", module._call_impl),
                ):
                    run = functools.partial(scoped, module, name, function, on_error)
                    stack.enter_context(replaced(module, name, StandIn(function, run)))
            yield

    def _run(
        self,
        module: Module,
        name: str,
        function: Callable[..., Any],
        on_error: OnError,
        /,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if threading.get_ident() != self._thread or own_work.is_running:
            return function(*args, **kwargs)
        scope = outer = self.current
        if outer.module is not module or outer.in_forward:
            scope = Scope(module, outer)
            self.scopes.append(scope)
        try:
            self.current, scope.in_forward = scope, name == "forward"
            return function(*args, **kwargs)
        except Exception as error:
            on_error(error, scope, (args, kwargs))
            raise
        finally:
            self.current, scope.in_forward = outer, False


class StandIn:
    """Has a method's signature and attributes. A copy of it is the method again."""

    def __init__(self, method: Callable[..., Any], run: Callable[..., Any]) -> None:
        self.__wrapped__ = method
        self._run = run

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name == "__deepcopy__":
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (self.__wrapped__,)


@contextmanager
def replaced(module: Module, name: str, value: object) -> Iterator[None]:
    attributes = vars(module)
    before = {name: attributes[name]} if name in attributes else {}
    try:
        attributes[name] = value
        yield
    finally:
        if attributes.get(name) is value:
            attributes.update(before)
            if not before:
                del attributes[name]
