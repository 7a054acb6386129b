"""Watches the dispatcher, which sees what each function really computes and writes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import MethodType
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..._own_work import own_work
from ..memory import Region, storage_of
from ..nested import among, operands
from . import compilers, multiply_adds
from .faults import Faults
from .runner import Runner

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd

OnKernel = Callable[[Any, Sequence[Any], dict[str, Any], Callable[[], Any]], Any]


@dataclass
class Effects:
    """What the kernels of one function did."""

    multiply_adds: int = 0
    writes: list[tuple[torch.Tensor, Region | None]] = field(default_factory=list)
    """A change of layout has no region."""

    def written(self, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        """Which of these changed. `x[i] = y` writes to a view that nobody else sees."""
        found: dict[int, torch.Tensor] = {}
        for target, region in self.writes:
            if among(target, tensors):
                found[id(target)] = target
            elif region is not None:
                storage = storage_of(target)
                bases = [item for item in tensors if storage_of(item) is storage]
                found |= {id(base): base for base in bases[:1]}
        return list(found.values())

    def regions(self, tensor: torch.Tensor) -> list[Region]:
        """What was written in this tensor's storage."""
        storage = storage_of(tensor)
        return [
            region
            for target, region in self.writes
            if region and storage_of(target) is storage
        ]


class KernelMode(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(
        self, runner: Runner, faults: Faults, on_bare_kernel: OnKernel
    ) -> None:
        """`on_bare_kernel` gets what no torch function called, as in TorchScript."""
        super().__init__()  # type: ignore[no-untyped-call]
        self.effects: Effects | None = None
        """Set by whoever calls a function, for as long as it runs."""
        self._runner = runner
        self._faults = faults
        self._on_bare_kernel = on_bare_kernel
        handler = compilers.uncompiled(KernelMode.__torch_dispatch__)
        vars(self)["__torch_dispatch__"] = MethodType(handler, self)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise torch would import its compiler, which takes seconds."""
        return False

    def __torch_dispatch__(
        self,
        func: Any,
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        if own_work.is_running:
            return func(*args, **(kwargs or {}))
        run = functools.partial(self._run, func, args, kwargs or {})
        with torch._C.DisableTorchFunction():
            if self.effects is None:
                return self._on_bare_kernel(func, args, kwargs or {}, run)
            return run()

    def _run(self, kernel: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        effects = self.effects or Effects()
        if not isinstance(kernel, torch._ops.OpOverload):
            result = kernel(*args, **kwargs)
        elif _is_composite(kernel) and _skipped_autograd(operands((args, kwargs))):
            with self:  # It is autograd that would have split it into kernels.
                return kernel._op_dk(_COMPOSITE, *args, **kwargs)
        else:
            result = self._runner.run_kernel(kernel, args, kwargs)
            with self._faults:
                only_layout = torch.Tag.inplace_view in kernel.tags
                for tensor in written_by(kernel, args, kwargs):
                    has_region = not only_layout and storage_of(tensor) is not None
                    region = Region.of(tensor) if has_region else None
                    effects.writes.append((tensor, region))
        with self._faults:
            name = kernel.__name__.partition(".")[0]
            effects.multiply_adds += multiply_adds.of_kernel(name, args, result)
        return result


def written_by(
    kernel: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> list[torch.Tensor]:
    return operands(
        [
            args[position] if position < len(args) else kwargs.get(name)
            for position, name in _written_arguments(kernel)
        ]
    )


@functools.cache
def _written_arguments(kernel: Any) -> list[tuple[int, str]]:
    arguments = kernel._schema.arguments
    if kernel.namespace == "c10d":  # A collective does not declare what it writes.
        return [(0, arguments[0].name)] if kernel._schema.name.endswith("_") else []
    return [
        (position, argument.name)
        for position, argument in enumerate(arguments)
        if argument.alias_info and argument.alias_info.is_write
        if argument.name not in ("running_mean", "running_var")
    ]


def _skipped_autograd(tensors: list[torch.Tensor]) -> bool:
    if not torch.is_inference_mode_enabled() and not all(
        tensor.is_inference() for tensor in tensors
    ):
        return False
    return all(storage_of(tensor) is not None for tensor in tensors)


@functools.cache
def _is_composite(kernel: Any) -> bool:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return (
        kernel.namespace == "aten"
        and torch._C._dispatch_has_kernel(kernel.name())
        and has_kernel(kernel.name(), _COMPOSITE)
    )
