"""Hooks that cannot stop a training, and that copies of the model do not inherit."""

from __future__ import annotations

import functools
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from .._own_work import own_work

Hook = Callable[..., Any]

# Gives `None` outside the reach of `torch.compile`, where a hook needs no shield from it.
_compiler = getattr(torch._C._dynamo.eval_frame, "get_eval_frame_callback", object)


class Guard:
    """Wraps hooks, so that an error goes to `on_error` and `torch.compile` leaves them out."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self.is_open = True
        """False once the hooks are removed. Autograd's graphs may hold some for longer."""

    def __call__(self, function: Hook) -> Hook:
        def run(*arguments: object) -> Any:
            # A hook that runs the model again must not set off any watch's hooks.
            if own_work.is_running or not self.is_open:
                return None
            own_work.is_running = True
            try:
                return function(*arguments)
            except Exception as error:  # noqa: BLE001
                self._on_error(error)
                return None
            finally:
                own_work.is_running = False

        uncompiled = torch.compiler.disable(run)  # type: ignore[no-untyped-call]

        def hook(*arguments: object) -> Any:
            if torch.compiler.is_compiling():
                return None
            return run(*arguments) if _compiler() is None else uncompiled(*arguments)

        return hook


class _CopyWithout:
    """Stands in for `__reduce_ex__` on a module's table of hooks, which `copy.deepcopy` and
    `torch.save` call, and leaves out the hooks with these ids."""

    def __init__(self, table: dict[int, Any]) -> None:
        self._table = weakref.ref(table)
        self.ids: set[int] = set()

    def __call__(self, protocol: int) -> tuple[Any, ...]:
        kept = [
            item for item in (self._table() or {}).items() if item[0] not in self.ids
        ]
        return OrderedDict, (), None, None, iter(kept)


class ModuleHooks:
    """A hook before and a hook after each call of one module.

    All modules share one `key`, which `register_forward_hook` does not offer. With a key each,
    `torch.compile` would compile the same block again for every copy of it."""

    def __init__(self, module: nn.Module, key: int, before: Hook, after: Hook) -> None:
        self._key = key
        entries: list[tuple[Any, object]] = [
            (module._forward_pre_hooks_with_kwargs, True),
            (module._forward_pre_hooks, before),
            (module._forward_hooks_always_called, True),
            (module._forward_hooks, after),
        ]
        self._tables = [weakref.ref(table) for table, _ in entries]
        for table, value in entries:
            table[key] = value
            if value is before:
                table.move_to_end(key, last=False)
            vars(table).setdefault("__reduce_ex__", _CopyWithout(table)).ids.add(key)

    def remove(self) -> None:
        for reference in self._tables:
            if (table := reference()) is not None:
                table.pop(self._key, None)
                ids = vars(table)["__reduce_ex__"].ids
                ids.remove(self._key)
                if not ids:
                    del vars(table)["__reduce_ex__"]


class CompiledHooks:
    """The same two hooks, outside the code that `module.compile()` made."""

    def __init__(self, module: nn.Module, before: Hook, after: Hook) -> None:
        self._module = weakref.ref(module)
        compiled: Any = module._compiled_call_impl

        @functools.wraps(compiled)
        def call(*args: Any, **kwargs: Any) -> Any:
            output = None
            before(module, args, kwargs)
            try:
                output = compiled(*args, **kwargs)
                return output
            finally:
                after(module, args, output)

        module._compiled_call_impl, self._call = call, weakref.ref(call)

    def remove(self) -> None:
        module, call = self._module(), self._call()
        if (
            module is not None
            and call is not None
            and module._compiled_call_impl is call
        ):
            module._compiled_call_impl = call.__wrapped__
