"""Names a model's parts as its author did, without the wrappers that were put around them."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from typing import TypeVar

import torch
from torch import nn
from torch._dynamo import OptimizedModule

from .._record.observe.calls import StandIn

_T = TypeVar("_T")
_WRAPPED = ("_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module")
_SCRIPTED = getattr(torch.jit, "ScriptModule", ())
_PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)


def _is_wrapped(parent: nn.Module, name: str) -> bool:
    return name in _WRAPPED or (name == "module" and isinstance(parent, _PARALLEL))


def unwrap(module: nn.Module) -> nn.Module:
    for name, child in module.named_children():
        if _is_wrapped(module, name):
            return unwrap(child)
    return module


def named_modules(model: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """Each module once, parents first. A wrapper has the name of the module that it wraps."""
    pending, seen = [("", model)], set()
    while pending:
        path, module = pending.pop()
        if id(module) not in seen:
            seen.add(id(module))
            yield path, module
            for name, child in reversed(list(module.named_children())):
                pending.append(
                    (path if _is_wrapped(module, name) else join(path, name), child)
                )


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def is_layer(module: nn.Module) -> bool:
    """Whether the module is the author's own, and a hook can see its calls."""
    return unwrap(module) is module and not isinstance(module, _SCRIPTED)


def is_compiled(module: nn.Module) -> bool:
    # While a pass is recorded, every module runs eagerly through a stand-in.
    call: object = module._compiled_call_impl
    is_compiled_in_place = call is not None and not isinstance(call, StandIn)
    return isinstance(module, OptimizedModule) or is_compiled_in_place


def instances_of(kind: type[_T]) -> list[_T]:
    """Searches the whole process, so it is for what nothing else leads to, and for once."""
    return [found for found in gc.get_objects() if issubclass(type(found), kind)]
