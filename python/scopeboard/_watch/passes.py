"""Follows a model's forward and backward passes.

Between logged steps only the entries have hooks: the modules that the training loop itself calls.
That is usually the model, but a LightningModule's or a GAN's own `forward` may never run.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from .. import _record
from .activations import Activations
from .hooks import Guard
from .layers import Layers
from .names import is_compiled
from .replay import Call, Entry
from .tensors import floats_in, total


@dataclass(eq=False)
class Pass:
    """One call of an entry, with gradients enabled."""

    call: Call | None
    """Dropped after the backward pass, since it holds the batch."""
    activations: Activations | None
    is_training: bool
    gradients: dict[int, Tensor] = field(default_factory=dict)
    """On the CPU: the gradients of the outputs, by position."""


@dataclass
class Backward:
    loss_gradient: Tensor
    """The first gradient that reached the model. On an accelerator, only its sum is kept."""
    passes: list[Pass]


class Listener(Protocol):
    def on_forward_start(self) -> Activations | None:
        """Returns where to put the pass's activations, if they are wanted."""

    def on_forward_end(self, ended: Pass, outputs: list[Tensor] | None) -> None:
        """`outputs` is `None` if the pass raised."""

    def on_backward_start(self) -> None: ...

    def on_backward_end(self, backward: Backward) -> None: ...


class Passes:
    def __init__(self, model: nn.Module, listener: Listener, guard: Guard) -> None:
        self._listener = listener
        self._on_gradient = guard(self._gradient)
        self._on_backward_end = guard(self._backward_end)
        self._entries: dict[int, Entry] = {}
        self._inner: set[int] = set()
        self._running: list[int] = []
        self._thread = 0
        self._pass: Pass | None = None
        self._backwards: dict[int, Backward] = {}
        self._layers = Layers(model, guard(self._before), guard(self._after))

    def end_step(self) -> None:
        """A hook that has never run stays: to take it out of compiled code would recompile that."""
        if self._inner:
            self._layers.unhook(self._inner - self._entries.keys())
            self._inner.clear()
        if not self._entries:
            self._layers.hook_compiled()
        self._running.clear()

    def remove(self) -> None:
        self._layers.remove()
        self._entries.clear()
        self._backwards.clear()
        self._pass = None

    def _before(
        self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        key = id(module)
        if module not in self._layers or is_special_pass():
            return
        # Ctrl-C ends a pass without running its hooks.
        if self._running and self._running[0] != key:
            if self._thread == threading.get_ident():
                self._running.append(key)
                self._inner.add(key)
            return
        self._running, self._thread, self._pass = [key], threading.get_ident(), None
        if not torch.is_grad_enabled():
            self._layers.allow_fusion(key)
            return
        activations = self._listener.on_forward_start()
        self._running = [key]
        if activations is not None or key not in self._entries:
            self._entries[key] = Entry(self._layers.names[key], module)
        if activations is not None:
            self._layers.hook_all()
        self._pass = Pass(
            Call(self._entries[key], args, kwargs), activations, module.training
        )

    def _after(self, module: nn.Module, args: object, output: object) -> None:
        if self._running[-1:] != [id(module)] or self._thread != threading.get_ident():
            return
        key, current = self._running.pop(), self._pass
        if current is None or current.call is None:
            return
        if current.activations is not None:
            current.activations.add(self._layers.names[key], module, output)
        if self._running:
            return
        self._pass = None
        if output is None and sys.exc_info()[1] is not None:
            self._listener.on_forward_end(current, None)
            return
        outputs = floats_in(output)
        if current.activations is not None:
            current.activations.finish(outputs)
            parts = list(module.modules())
            if any(map(is_compiled, parts)) and not any(map(_has_cudnn_dropout, parts)):
                _measure_again(current.call, current.activations)
        for position, tensor in enumerate(outputs):
            if tensor.grad_fn is not None:
                hook = partial(self._on_gradient, current, position, tensor.output_nr)
                tensor.grad_fn.register_prehook(hook)
        self._listener.on_forward_end(current, outputs)

    def _gradient(
        self, reached: Pass, position: int, slot: int, gradients: Any
    ) -> None:
        if gradients[slot] is None or torch._C._are_functorch_transforms_active():
            return
        task, gradient = torch._C._current_graph_task_id(), gradients[slot].detach()
        if task not in self._backwards:
            self._listener.on_backward_start()
            self._backwards[task] = Backward(
                gradient if gradient.is_cpu else total(gradient), []
            )
            # Queued twice, it runs after the callbacks in which DDP and FSDP finish the gradients.
            _after_backward(
                partial(_after_backward, partial(self._on_backward_end, task))
            )
        if reached not in self._backwards[task].passes:
            self._backwards[task].passes.append(reached)
        if gradient.is_cpu:
            reached.gradients[position] = gradient

    def _backward_end(self, task: int) -> None:
        backward = self._backwards.pop(task)
        self._listener.on_backward_end(backward)
        for reached in backward.passes:
            reached.call, reached.gradients = None, {}


def _after_backward(callback: Callable[[], None]) -> None:
    torch.autograd.Variable._execution_engine.queue_callback(callback)


def is_capturing() -> bool:
    return torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()  # type: ignore[no-untyped-call]


def is_special_pass() -> bool:
    """Whether the model is being recomputed for a checkpoint, recorded, traced or transformed."""
    return (
        torch._C._current_graph_task_id() != -1
        or _record.is_recording()
        or torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        or torch._C._are_functorch_transforms_active()
        or is_capturing()
    )


def _has_cudnn_dropout(module: nn.Module) -> bool:
    """cuDNN has a random state of its own, which nothing can restore after a second pass."""
    if not isinstance(module, nn.RNNBase) or not (module.training and module.dropout):
        return False
    return any(weight.is_cuda for weight in module.parameters())


def _measure_again(call: Call, activations: Activations) -> None:
    """Compiled code calls no hooks, so its activations come from an eager pass."""

    def add(name: str, module: nn.Module, args: object, output: object) -> None:
        again.add(name, module, output)

    again = Activations(activations.has_samples)
    with suppress(Exception), call.replay(None, add) as forward, torch.no_grad():
        forward()
        activations.outputs = again.outputs
