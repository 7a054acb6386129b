"""Decides which of a model's modules have hooks."""

from __future__ import annotations

import weakref
from collections import OrderedDict

from torch import nn
from torch._dynamo import OptimizedModule
from torch.utils.hooks import RemovableHandle

from .hooks import CompiledHooks, Hook, ModuleHooks
from .names import instances_of, is_compiled, is_layer, named_modules, unwrap


class Layers:
    """A module is known by its `id`, and is not kept alive."""

    def __init__(self, model: nn.Module, before: Hook, after: Hook) -> None:
        self._hooks = before, after
        self._hook_key = RemovableHandle(OrderedDict()).id
        self._modules = weakref.WeakValueDictionary[int, nn.Module]()
        self.names: dict[int, str] = {}
        self._hooked: dict[int, ModuleHooks] = {}
        self._around_compiled: list[CompiledHooks] = []
        self._fusable: set[int] = set()
        self._has_searched = False
        hidden: set[int] = set()
        for name, module in named_modules(model):
            is_wrapper = isinstance(module, OptimizedModule)
            if id(module) not in hidden and (is_wrapper or is_layer(module)):
                self._modules[id(module)], self.names[id(module)] = module, name
            # Hooks do not run in compiled code, and attention never calls its `out_proj`.
            if is_compiled(module) or isinstance(module, nn.MultiheadAttention):
                hidden.update(map(id, module.modules()))
            if isinstance(module, nn.TransformerEncoderLayer):
                self._fusable.update(map(id, module.modules()))
        self.hook_all()

    def __contains__(self, module: nn.Module) -> bool:
        return self._modules.get(id(module)) is module

    def hook_all(self) -> None:
        for key, module in self._modules.items():
            if key not in self._hooked:
                self._hooked[key] = ModuleHooks(module, self._hook_key, *self._hooks)

    def hook_compiled(self) -> None:
        """Gets outside `torch.compile`, for a model whose own hooks turned out not to run."""
        if self._has_searched:
            return
        self._has_searched = True
        for module in self._modules.values():
            if module._compiled_call_impl is not None:
                self._around_compiled.append(CompiledHooks(module, *self._hooks))
        for wrapper in instances_of(OptimizedModule):
            if (inner := unwrap(wrapper)) in self:
                self._modules[id(wrapper)], self.names[id(wrapper)] = (
                    wrapper,
                    self.names[id(inner)],
                )
        self.hook_all()

    def unhook(self, keys: set[int]) -> None:
        for key in keys & self._hooked.keys():
            self._hooked.pop(key).remove()

    def allow_fusion(self, entry: int) -> None:
        """With a hook, `TransformerEncoderLayer` forgoes its kernel for inference, and rounds
        differently."""
        self.unhook(self._fusable - {entry})

    def remove(self) -> None:
        self.unhook(set(self._hooked))
        while self._around_compiled:
            self._around_compiled.pop().remove()
