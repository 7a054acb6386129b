"""Saves the attributes and random states that a pass can change."""

import random
import sys
from collections import UserDict, deque
from collections.abc import Iterable
from contextlib import ExitStack
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from ..modules import ModuleTree
from ..nested import children, walk
from .undo import Undo

# Buffers up to this size are copied first, since code outside torch may write them.
_SMALL_BUFFER = 1 << 12
_MAX_DEPTH = 4


def save_random_states(stack: ExitStack) -> None:
    _save_generator(stack, random)
    stack.callback(torch.set_rng_state, torch.get_rng_state())
    if numpy_random := sys.modules.get("numpy.random"):
        stack.callback(numpy_random.set_state, numpy_random.get_state(legacy=False))
    for backend in torch.cuda, torch.xpu:
        if backend.is_initialized():
            stack.callback(backend.set_rng_state_all, backend.get_rng_state_all())
    if torch.backends.mps.is_available():
        stack.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())


def save_model(stack: ExitStack, undo: Undo, tree: ModuleTree) -> None:
    """Each module's attributes, with the lists, dictionaries and caches among them."""
    seen: set[int] = set()
    pending: list[tuple[object, int]] = []
    for module in tree.modules:
        stack.callback(
            _restore_class, module, type(module)
        )  # A lazy module changes its class.
        pending.append((vars(module), 0))
    while pending:
        value, depth = pending.pop()
        if id(value) not in seen:
            seen.add(id(value))
            _save_generator(stack, value)
            if isinstance(value, dict | list | tuple | set | deque) or _is_cache(value):
                _save_contents(stack, value)
                if depth < _MAX_DEPTH:
                    pending += [(child, depth + 1) for _, child in children(value)]
    for weight in tree.weights.values():
        tensor = weight.tensor
        _save_tensor(stack, tensor)
        if torch.nn.parameter.is_lazy(tensor):
            with torch._C.DisableTorchFunction():
                stack.callback(_restore_lazy, tensor, type(tensor), tensor.data)
        elif weight.kind == "Buffer" and tensor.numel() <= _SMALL_BUFFER:
            undo.save_values(tensor)


def save_inputs(stack: ExitStack, inputs: object) -> None:
    for _, value in walk(inputs):
        if isinstance(value, torch.Tensor):
            _save_tensor(stack, value)
        else:
            _save_generator(stack, value)
            _save_contents(stack, value)


def _is_cache(value: object) -> bool:
    """Other objects, such as a trainer or a logger, are not the model's to restore."""
    if isinstance(value, type | ModuleType | torch.Tensor | torch.nn.Module):
        return False
    if isinstance(value, SimpleNamespace) or "Cache" in type(value).__name__:
        return True
    attributes = getattr(value, "__dict__", {})
    return any(isinstance(item, torch.Tensor) for item in attributes.values())


def _save_generator(stack: ExitStack, value: Any) -> None:
    kind = type(value)
    if value is random or kind is random.Random:
        stack.callback(value.setstate, value.getstate())
    elif kind is torch.Generator:
        stack.callback(value.set_state, value.get_state())
    elif str(kind.__module__).startswith("numpy.random"):
        if kind.__name__ == "Generator":
            stack.callback(
                setattr, value.bit_generator, "state", value.bit_generator.state
            )
        elif kind.__name__ == "RandomState":
            stack.callback(value.set_state, value.get_state(legacy=False))


def _save_contents(stack: ExitStack, value: object) -> None:
    if isinstance(value, dict):
        stack.callback(_restore_dict, value, list(value.items()))
    elif isinstance(value, list | deque | set):
        stack.callback(_restore_items, value, list(value))
    elif isinstance(attributes := getattr(value, "__dict__", None), dict):
        stack.callback(_restore_dict, attributes, list(attributes.items()))
        if isinstance(value, UserDict):
            _save_contents(stack, value.data)


def _save_tensor(stack: ExitStack, tensor: torch.Tensor) -> None:
    if tensor.is_leaf and not torch.nn.parameter.is_lazy(tensor):
        stack.callback(_restore_leaf, tensor, tensor.requires_grad, tensor.grad)


def _same(these: Iterable[object], those: Iterable[object]) -> bool:
    return list(map(id, these)) == list(map(id, those))


def _restore_dict(target: dict[Any, Any], items: list[tuple[Any, Any]]) -> None:
    old = dict(items)
    if not _same(target, old):
        for key in list(target):
            del target[key]
    for key, value in items:
        if key not in target or target[key] is not value:
            target[key] = value


def _restore_items(target: list[Any] | deque[Any] | set[Any], items: list[Any]) -> None:
    if not _same(target, items):
        target.clear()
        if isinstance(target, set):
            target.update(items)
        else:
            target.extend(items)


def _restore_class(value: object, cls: type) -> None:
    if type(value) is not cls:
        value.__class__ = cls


def _restore_lazy(tensor: torch.Tensor, cls: type, data: torch.Tensor) -> None:
    tensor.data = data
    _restore_class(tensor, cls)


def _restore_leaf(
    tensor: torch.Tensor, requires_grad: bool, grad: torch.Tensor | None
) -> None:
    if not tensor.is_leaf and not tensor._is_view():
        tensor.detach_()
    if tensor.is_leaf:
        if tensor.requires_grad != requires_grad:
            tensor.requires_grad_(requires_grad)
        if tensor.grad is not grad:
            tensor.grad = grad
