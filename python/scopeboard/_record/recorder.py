"""Turns each call of a torch function into an op."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import multiply_adds, source, stand_ins
from .calls import Calls
from .dataflow import Dataflow
from .functions import function_name, settings
from .kernels import Effects, KernelMode
from .memory import storage_of
from .nested import named_tensors, operands
from .trace import Op, Port, Scope
from .undo import Undo

# These hand a tensor's values to code outside torch.
_EXITS = {"item", "tolist", "numpy"}
# These make a tensor from values that were outside torch.
_ENTRIES = {"tensor", "as_tensor", "asarray", "from_numpy", "new_tensor"}
# These take only the shape, dtype or device of their second tensor.
_LIKE_SECOND = {"to", "type_as", "view_as", "expand_as", "reshape_as"}
# These return a tensor that they did not compute.
_LOOKUPS = {"grad", "base"}
_MAX_ERROR = 2000


class Recorder(TorchFunctionMode):
    def __init__(self, calls: Calls, flow: Dataflow, undo: Undo) -> None:
        self.kernels = KernelMode(undo, self._record)
        self._calls = calls
        self._flow = flow
        self._undo = undo
        self._last_exit: Op | None = None
        self._failure: tuple[int, Op] | None = None
        """The id of the latest exception, and the op that raised it."""

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        keywords = kwargs or {}
        if self.kernels.effects is not None:
            return func(*args, **keywords)

        def run() -> Any:
            name = function_name(func)
            if name == "set_data":
                self._undo.before_change_of_layout(args[0])
            return stand_ins.call(func, name, args, keywords, self.kernels.meta)

        return self._record(func, args, keywords, run)

    def _record(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        run: Callable[[], Any],
    ) -> Any:
        effects = self.kernels.effects = Effects()
        try:
            try:
                result = run()
            except Exception as error:
                with torch._C.DisableTorchFunction():
                    op = self._op(function, args, kwargs, operands((args, kwargs)), [])
                self._fail(op, error)
                raise
            if "_initialize_hook" in vars(self._calls.current.module):
                return result  # A lazy module is making its weights.
            with torch._C.DisableTorchFunction():
                return self._add(function, args, kwargs, result, effects)
        finally:
            self.kernels.effects = None

    def _add(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        result: Any,
        effects: Effects,
    ) -> Any:
        name, scope = function_name(function), self._calls.current
        results = operands(result)
        if not (results or effects.writes or name in _EXITS or name == "set_data"):
            return result
        tensors = operands((args, kwargs))
        written = _written(tensors, effects)
        if name == "set_data":
            results, tensors = tensors[:1], tensors[1:]
        elif name == "from_numpy":
            tensors = []
        elif name in _LOOKUPS and function is not torch.autograd.grad:
            return result
        elif results and not written and all(_among(item, tensors) for item in results):
            if "dropout" not in name:
                return result
            # Dropout that is switched off is still drawn. Other readers of its input bypass it.
            result = result.view_as(result)
            results = [result]
        elif _changes_nothing(function, name, tensors, results):
            self._flow.alias(results[0], tensors[0], scope)
            return result

        read = _read(name, tensors, operands(kwargs.get("out")))
        op = self._op(function, args, kwargs, read, [] if written else results)
        if count := multiply_adds.of_function(name, tensors, effects.multiply_adds):
            op.attributes["_multiply_adds"] = count if count < 2**63 else float(count)
        self._bridge(op)
        self._flow.ops.append(op)
        for tensor in results + [item for item in written if not _among(item, results)]:
            regions = [
                region
                for target, region in effects.writes
                if region
                and _among(tensor, written)
                and storage_of(target) is storage_of(tensor)
            ]
            self._flow.define(tensor, op.add_output(tensor), regions)
        return result

    def _op(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        read: list[torch.Tensor],
        results: list[torch.Tensor],
    ) -> Op:
        name, scope = function_name(function), self._calls.current
        inputs = [self._flow.producer(tensor, scope) for tensor in read]
        for tensor in read:
            # A view depends only on the part that it shows.
            storage = storage_of(tensor)
            views = [item for item in results if storage_of(item) is storage]
            writes = self._flow.writes_through_aliases(tensor, views or [tensor])
            inputs += [port for port in writes if port not in inputs]
        attributes = settings(function, name, args, kwargs) | source.current_line()
        return Op(name, scope, inputs=inputs, attributes=attributes)

    def _bridge(self, op: Op) -> None:
        """Joins the ops on both sides of code that torch cannot see: NumPy, Triton or C++."""
        if op.kind in ("tolist", "numpy"):
            self._last_exit = op
        elif op.kind in _ENTRIES or "empty" in op.kind:
            scope, last = self._calls.current, self._last_exit
            if op.kind in _ENTRIES and last and last.scope is scope and not op.inputs:
                op.inputs = list(last.inputs)
            if op.kind != "tensor" and (applied := source.autograd_function()):
                op.kind, op.inputs = applied[0], self._sources(applied[1], scope)

    def _sources(self, value: object, scope: Scope) -> list[Port]:
        with torch._C.DisableTorchFunction():
            tensors = [tensor for _, tensor in named_tensors(value)]
            return [
                port for tensor in tensors for port in self._flow.sources(tensor, scope)
            ]

    def _fail(self, op: Op, error: Exception) -> None:
        op.attributes["_error"] = f"{type(error).__name__}: {error}"[:_MAX_ERROR]
        self._failure = id(error), op

    def note_error(self, error: Exception, scope: Scope, arguments: object) -> None:
        """Blames a module for an exception, unless an op or an inner module raised it."""
        if self._failure:
            known, op = self._failure
            for cause in error, error.__cause__:
                text = f"{type(cause).__name__}: {cause}"[:_MAX_ERROR]
                if id(cause) == known and text == op.attributes["_error"]:
                    return self._fail(op, error)
        op = Op("raise", scope, inputs=self._sources(arguments, scope))
        op.attributes |= source.raising_line(error.__traceback__)
        return self._fail(op, error)

    def add_failure(self) -> None:
        if self._failure:
            self._flow.ops.append(self._failure[1])


def _among(tensor: torch.Tensor, others: list[torch.Tensor]) -> bool:
    return any(tensor is other for other in others)


def _written(tensors: list[torch.Tensor], effects: Effects) -> list[torch.Tensor]:
    """The operands that changed. `x[i] = y` writes to a view of `x` that nobody else sees."""
    found: dict[int, torch.Tensor] = {}
    for target, region in effects.writes:
        if _among(target, tensors):
            found[id(target)] = target
        elif region is not None:
            storage = storage_of(target)
            base = next((item for item in tensors if storage_of(item) is storage), None)
            if base is not None:
                found[id(base)] = base
    return list(found.values())


def _read(
    name: str, tensors: list[torch.Tensor], out: list[torch.Tensor]
) -> list[torch.Tensor]:
    """The operands whose values matter."""
    if name in _LIKE_SECOND:
        return tensors[:1]
    if name.startswith("new_") or name == "new":
        return tensors[1:]
    read = list(tensors)
    for target in out:
        del read[max(index for index, item in enumerate(read) if item is target)]
    return read


def _changes_nothing(
    function: Callable[..., Any],
    name: str,
    tensors: list[torch.Tensor],
    results: list[torch.Tensor],
) -> bool:
    """Whether the one result is the first operand on another device, or in another wrapper."""
    if not tensors or len(results) != 1:
        return False
    old, new = tensors[0], results[0]
    if name in ("to", "type_as"):
        return old.dtype == new.dtype and new.is_meta
    bare = isinstance(function, torch._ops.OpOverload)
    return bare and name in ("detach", "alias", "view") and old.shape == new.shape
