"""Follows the steps of every optimizer that updates the model."""

from __future__ import annotations

import sys
import traceback
import weakref
from typing import Any, Protocol

from torch.optim import Optimizer
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)
from torch.utils.hooks import RemovableHandle

from .hooks import Guard
from .passes import is_capturing

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

# The function in which PyTorch calls an optimizer's hooks.
_STEP = Optimizer.profile_hook_step(print).__code__
_idle: list[RemovableHandle] = []


def remove_idle_hooks() -> None:
    """Inside a step they must stay, since PyTorch raises if its hooks change as it calls them."""
    stack = traceback.walk_stack(sys._getframe())
    if not any(frame.f_code is _STEP for frame, _ in stack):
        while _idle:
            _idle.pop().remove()


class Listener(Protocol):
    def weight_ids(self) -> frozenset[int]: ...

    def on_update_start(self, optimizer: Optimizer, updated: frozenset[int]) -> None:
        """The gradients are complete, and the weights with the ids `updated` have not changed."""

    def on_update_end(self) -> None: ...

    def on_other_step(self) -> None:
        """An optimizer that has none of the model's weights is about to step."""


class Optimizers:
    def __init__(self, listener: Listener, guard: Guard) -> None:
        self._listener = listener
        self._on_gradients = guard(self._start_update)
        self._known = weakref.WeakKeyDictionary[Optimizer, tuple[int, frozenset[int]]]()
        self._is_stepping = self._is_in_closure = False
        self.is_updating = False
        """True from `on_update_start` to `on_update_end`. L-BFGS runs the model meanwhile."""
        self.has_stepped = False
        self._handles = (
            register_optimizer_step_pre_hook(guard(self._before)),
            register_optimizer_step_post_hook(guard(self._after)),
        )

    def retire(self) -> None:
        _idle.extend(self._handles)

    def on_forward(self) -> None:
        """Forgets a step that raised, since its last hook never ran."""
        if not self._is_in_closure:
            self._is_stepping = self.is_updating = False

    def _updated_by(self, optimizer: Optimizer) -> frozenset[int]:
        groups = [group["params"] for group in optimizer.param_groups]
        size = sum(map(len, groups))
        known = self._known.get(optimizer)
        if known is None or known[0] != size:
            ids = frozenset(id(tensor) for group in groups for tensor in group)
            known = self._known[optimizer] = size, ids & self._listener.weight_ids()
        return known[1]

    def _before(self, optimizer: Optimizer, args: Any, kwargs: Any) -> Arguments | None:
        # An optimizer may call the `step` of its base class, or of another that it wraps.
        if self._is_stepping or is_capturing():
            return None
        if not self._updated_by(optimizer):
            self._listener.on_other_step()
            return None
        self._is_stepping = self.has_stepped = True
        closure = args[1] if len(args) > 1 else kwargs.get("closure")
        if not callable(closure):
            self._start_update(optimizer)
            return None

        def watched_closure(*args: Any, **kwargs: Any) -> Any:
            self._is_in_closure = True
            try:
                loss = closure(*args, **kwargs)
            finally:
                self._is_in_closure = False
            self._on_gradients(optimizer)
            return loss

        if len(args) > 1:
            return (args[0], watched_closure, *args[2:]), kwargs
        return args, {**kwargs, "closure": watched_closure}

    def _start_update(self, optimizer: Optimizer) -> None:
        if self._is_stepping and not self.is_updating:
            self.is_updating = True
            self._listener.on_update_start(optimizer, self._updated_by(optimizer))

    def _after(self, optimizer: Optimizer, args: object, kwargs: object) -> None:
        if (
            self._is_stepping
            and not self._is_in_closure
            and self._updated_by(optimizer)
        ):
            was_updating, self._is_stepping, self.is_updating = (
                self.is_updating,
                False,
                False,
            )
            if was_updating:
                self._listener.on_update_end()
