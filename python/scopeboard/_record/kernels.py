"""Watches the dispatcher, which sees what each function really computes and writes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import multiply_adds
from .memory import Region, storage_of
from .meta import MetaValues
from .nested import operands
from .undo import Undo

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


@dataclass
class Effects:
    """What the kernels of one function did."""

    multiply_adds: int = 0
    writes: list[tuple[torch.Tensor, Region | None]] = field(default_factory=list)
    """A change of layout has no region."""


Call = Callable[
    [Callable[..., Any], Sequence[Any], dict[str, Any], Callable[[], Any]], Any
]


class KernelMode(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, undo: Undo, on_bare_kernel: Call) -> None:
        """`on_bare_kernel` gets the kernels that no torch function called, as in TorchScript."""
        super().__init__()  # type: ignore[no-untyped-call]
        self.effects: Effects | None = None
        """Set by whoever calls a function, for as long as it runs."""
        self.meta = MetaValues()
        self._undo = undo
        self._on_bare_kernel = on_bare_kernel

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Spares the import of the compiler, which is off during the pass."""
        return False

    def __torch_dispatch__(
        self,
        func: Any,
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        run = functools.partial(self._run, func, args, kwargs or {})
        with torch._C.DisableTorchFunction():
            if self.effects is None:
                return self._on_bare_kernel(func, args, kwargs or {}, run)
            return run()

    def _run(self, kernel: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        effects = self.effects or Effects()
        tensors = operands((args, kwargs))
        if not isinstance(kernel, torch._ops.OpOverload):
            name, result = kernel.__name__, kernel(*args, **kwargs)
        elif _skipped_autograd(tensors) and _is_composite(kernel):
            with self:  # Inference mode passes these on whole.
                return kernel._op_dk(_COMPOSITE, *args, **kwargs)
        else:
            name = kernel.overloadpacket.__name__
            result = self._run_leaf(kernel, args, kwargs, tensors, effects)
        self._undo.note_new(operands(result), tensors)
        if not any(tensor.is_nested for tensor in tensors):
            effects.multiply_adds += multiply_adds.of_kernel(name, args, result)
        return result

    def _run_leaf(
        self,
        kernel: Any,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        tensors: list[torch.Tensor],
        effects: Effects,
    ) -> Any:
        written: list[torch.Tensor] = []
        only_layout = torch.Tag.inplace_view in kernel.tags
        for position, name, declared in _changed_arguments(kernel):
            value = args[position] if position < len(args) else kwargs.get(name)
            if isinstance(value, torch.Generator):
                self._undo.before_draw(value)
            for tensor in operands(value):
                if only_layout:
                    self._undo.before_change_of_layout(tensor)
                else:
                    self._undo.before_write(tensor)
                if declared:
                    written.append(tensor)
        if (
            any(tensor.is_meta for tensor in tensors)
            or str(kwargs.get("device")) == "meta"
        ):
            result = self.meta.run(kernel, args, kwargs, written)
        else:
            result = kernel(*args, **kwargs)
        for tensor in written:
            has_region = not only_layout and storage_of(tensor) is not None
            effects.writes.append((tensor, Region.of(tensor) if has_region else None))
        return result


def _skipped_autograd(tensors: list[torch.Tensor]) -> bool:
    inference = torch.is_inference_mode_enabled() or all(
        item.is_inference() for item in tensors
    )
    return inference and all(storage_of(item) is not None for item in tensors)


@functools.cache
def _is_composite(kernel: Any) -> bool:
    return (
        kernel.namespace == "aten"
        and torch._C._dispatch_has_kernel_for_dispatch_key(kernel.name(), _COMPOSITE)
    )


@functools.cache
def _changed_arguments(kernel: Any) -> list[tuple[int, str, bool]]:
    """The position and name of each, and whether it counts as a result of the op.

    The kernels of batch normalization update their statistics without declaring so.
    """
    found = []
    for position, argument in enumerate(kernel._schema.arguments):
        if argument.name in ("running_mean", "running_var", "generator"):
            found.append((position, argument.name, False))
        elif argument.alias_info and argument.alias_info.is_write:
            found.append((position, argument.name, True))
    return found
