"""Runs a forward pass again, eagerly, and leaves no trace of it."""

from __future__ import annotations

import random
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from .._record.observe.calls import replaced
from .names import is_layer, join, named_modules, unwrap


class Entry:
    """A module that the training loop calls from outside the model's other modules."""

    def __init__(self, name: str, module: nn.Module) -> None:
        self.name = name
        self.module = weakref.ref(unwrap(module))
        # PyTorch's own layers keep no count or cache that decides what they do.
        own = [
            it
            for it in module.modules()
            if not type(it).__module__.startswith("torch.nn.")
        ]
        self.stateful = [weakref.ref(it) for it in own]
        self.counters = [
            (it._buffers, name)
            for it in own
            for name, buffer in it._buffers.items()
            if buffer is not None and buffer.numel() == 1
        ]
        weights = list(module.parameters())
        self.is_sharded = any(map(_is_sharded, [*own, *weights]))
        self.weight = weights[0] if weights else None


def _is_sharded(part: object) -> bool:
    """Whether FSDP or DeepSpeed gathers this module or weight for each pass."""
    is_marked = hasattr(part, "_fsdp_flattened") or hasattr(part, "ds_id")
    return is_marked or type(part).__module__.startswith("torch.distributed.fsdp")


class Call:
    """What it takes to repeat one call of an entry. It copies no batch and no weight."""

    def __init__(
        self, entry: Entry, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.entry = entry
        self._inputs = args, dict(kwargs)
        self._attributes = [
            (it, vars(it()).copy()) for it in entry.stateful if it() is not None
        ]
        self._counters = [
            (buffers, name, counter.clone())
            for buffers, name in entry.counters
            if (counter := buffers.get(name)) is not None
        ]
        weight = entry.weight
        self._device = torch.device("cpu") if weight is None else weight.device
        self._random = _random_state(self._device)
        kind, self._autocast = self._device.type, None
        if torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind):
            self._autocast = torch.get_autocast_dtype(kind)
        self.is_float16 = torch.float16 in (
            self._autocast,
            getattr(weight, "dtype", None),
        )

    @contextmanager
    def replay(
        self, before: Callable[..., None] | None, after: Callable[..., None]
    ) -> Iterator[Callable[[], object]]:
        """Gives a function that repeats the call. Each layer calls `before(name, module, args,
        kwargs)` and `after(name, module, args, output)`. A backward pass belongs in the block."""
        model = self.entry.module()
        if model is None or self.entry.is_sharded:
            raise RuntimeError("this forward pass cannot be repeated")

        def forward() -> object:
            args, kwargs = tree_map_only(Tensor, _copy, self._inputs)
            with ExitStack() as stack:
                # This may run inside a hook, while PyTorch loops over the model's table.
                stack.enter_context(
                    replaced(model, "_forward_hooks", model._forward_hooks.copy())
                )
                for path, module in named_modules(model):
                    if not is_layer(module):
                        continue
                    name = join(self.entry.name, path) if path else self.entry.name
                    if before is not None:
                        hook = partial(before, name)
                        stack.enter_context(
                            module.register_forward_pre_hook(
                                hook, prepend=True, with_kwargs=True
                            )
                        )
                    stack.enter_context(
                        module.register_forward_hook(partial(after, name))
                    )
                if self._autocast is not None:
                    # A cast cached here, perhaps without a gradient, would be used in training.
                    kind = self._device.type
                    stack.enter_context(
                        torch.autocast(kind, self._autocast, cache_enabled=False)
                    )
                return model(*args, **kwargs)

        with ExitStack() as stack:
            _preserve(stack, model, self._device)
            for reference, attributes in self._attributes:
                if (module := reference()) is not None:
                    _set_items(vars(module), attributes)
            for buffers, name, counter in self._counters:
                buffers[name] = counter.clone()
            _set_random_state(self._device, self._random)
            stack.enter_context(torch.compiler.set_stance("force_eager"))
            if torch.distributed.is_available() and torch.distributed.is_initialized():
                stack.enter_context(_NoCommunication())  # type: ignore[no-untyped-call]
            yield forward


def _copy(tensor: Tensor) -> Tensor:
    return tensor.detach().requires_grad_(tensor.requires_grad).clone()


def _preserve(stack: ExitStack, model: nn.Module, device: torch.device) -> None:
    """Has the stack restore the random generators, and each module's attributes and buffers."""
    stack.callback(_set_random_state, device, _random_state(device))
    stack.callback(random.setstate, random.getstate())
    if numpy := sys.modules.get("numpy"):
        stack.callback(numpy.random.set_state, numpy.random.get_state())
    for module in model.modules():
        stack.callback(_set_items, vars(module), vars(module).copy())
        # The buffers themselves stay untouched, since a backward pass may be waiting to use them.
        for name, buffer in list(module._buffers.items()):
            if buffer is not None:
                stack.callback(module._buffers.__setitem__, name, buffer)
                module._buffers[name] = buffer.clone()


def _set_items(target: dict[str, Any], items: dict[str, Any]) -> None:
    for added in target.keys() - items.keys():
        del target[added]
    target.update(items)


def _random_state(device: torch.device) -> list[Tensor]:
    if device.type in ("cpu", "meta"):
        return [torch.get_rng_state()]
    return [
        torch.get_rng_state(),
        torch.get_device_module(device.type).get_rng_state(device),
    ]


def _set_random_state(device: torch.device, states: list[Tensor]) -> None:
    torch.set_rng_state(states[0])
    for state in states[1:]:
        torch.get_device_module(device.type).set_rng_state(state, device)


class _NoCommunication(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """The other processes do not repeat the pass, so they would never answer."""

    supports_higher_order_operators = True

    def __torch_dispatch__(
        self, func: Any, types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if "c10d" in func.namespace:
            raise RuntimeError(
                "a repeated pass cannot communicate with other processes"
            )
        return func(*args, **(kwargs or {}))
