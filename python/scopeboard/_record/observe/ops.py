"""Turns each call of a torch function into an op."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

from ..._own_work import own_work
from ..memory import storage_of
from ..nested import among, operands
from ..trace import Op, Port, Scope
from . import multiply_adds, source
from .calls import Calls
from .dataflow import Dataflow
from .failures import Failures
from .faults import Faults
from .functions import function_name, settings
from .kernels import Effects, KernelMode
from .runner import Runner

# These hand a tensor's values to code outside torch.
_EXITS = {"item", "tolist", "numpy", "equal", "allclose", "is_nonzero"}
# These make a tensor from values that were outside torch.
_ENTRIES = {"tensor", "as_tensor", "asarray", "from_numpy", "new_tensor"}
# These take only the shape, dtype or device of their second tensor.
_LIKE_SECOND = {"to", "type_as", "view_as", "expand_as", "reshape_as"}
# These do nothing if the shape stays.
_VIEWS = {"view", "view_as", "reshape", "getitem"}


class _Call(NamedTuple):
    function: Callable[..., Any]
    name: str
    args: Sequence[Any]
    kwargs: dict[str, Any]


class FunctionMode(TorchFunctionMode):
    def __init__(
        self,
        calls: Calls,
        flow: Dataflow,
        runner: Runner,
        faults: Faults,
        on_backward: Callable[[object], None],
    ) -> None:
        self.kernels = KernelMode(runner, faults, self._record)
        self.failures = Failures(flow, faults)
        self._calls = calls
        self._flow = flow
        self._runner = runner
        self._faults = faults
        self._on_backward = on_backward
        self._has_ended = False
        self._exits: dict[Scope, list[Port]] = {}

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        name, keywords = function_name(func), kwargs or {}
        if own_work.is_running:
            return func(*args, **keywords)
        if name == "backward" and self._runner.is_real and not self._has_ended:
            self._has_ended = True
            self._on_backward({"loss": args[0]})
        if self._has_ended or self.kernels.effects is not None:
            return func(*args, **keywords)
        return self._record(
            func,
            args,
            keywords,
            lambda: self._runner.run_function(func, name, args, keywords),
        )

    def _record(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        run: Callable[[], Any],
    ) -> Any:
        call = _Call(function, function_name(function), args, kwargs)
        effects = self.kernels.effects = Effects()
        try:
            result = run()
        except Exception as error:
            with self._faults, torch._C.DisableTorchFunction():
                op = self._op(call, operands((args, kwargs)), [])
                self.failures.blame_op(error, op)
            raise
        else:
            # While a lazy module has this attribute, it is making its weights.
            if "_initialize_hook" not in vars(self._calls.current.module):
                with self._faults, torch._C.DisableTorchFunction():
                    result = self._add(call, result, effects)
            return result
        finally:
            self.kernels.effects = None

    def _add(self, call: _Call, result: Any, effects: Effects) -> Any:
        name, results = call.name, operands(result)
        if not (results or effects.writes or name in _EXITS or name == "set_data"):
            return result
        tensors = operands((call.args, call.kwargs))
        written = effects.written(tensors)
        if name == "set_data":
            results, tensors = tensors[:1], tensors[1:]
        elif name == "from_numpy":
            tensors = []
        elif name in ("grad", "base") and call.function is not torch.autograd.grad:
            return result
        elif results and not written and all(among(item, tensors) for item in results):
            if "dropout" not in name:
                return result
            # Dropout that is off is still drawn. With a view for its result, the other
            # readers of its input go round it, but gradients could sum differently.
            if not self._runner.is_real:
                result = result.view_as(result)
                results = [result]
        elif _changes_nothing(call, tensors, results):
            self._flow.alias(results[0], tensors[0], self._calls.current)
            return result

        op = self._op(call, _read(call, tensors), [] if written else results)
        if count := multiply_adds.of_function(name, tensors, effects.multiply_adds):
            op.attributes["_multiply_adds"] = count if count < 2**63 else float(count)
        self._bridge(op)
        self._flow.ops.append(op)
        for tensor in results + [item for item in written if not among(item, results)]:
            regions = effects.regions(tensor) if among(tensor, written) else []
            self._flow.define(tensor, op.add_output(tensor), regions)
        return result

    def _op(
        self, call: _Call, read: list[torch.Tensor], results: list[torch.Tensor]
    ) -> Op:
        scope = self._calls.current
        inputs = self._flow.sources(read, scope, results)
        attributes = settings(*call) | source.current_line()
        return Op(call.name, scope, inputs=inputs, attributes=attributes)

    def _bridge(self, op: Op) -> None:
        """Joins the ops around code that torch cannot see: NumPy, Triton, C++."""
        scope = self._calls.current
        if op.kind in ("tolist", "numpy"):
            self._exits.setdefault(scope, []).extend(op.inputs)
        elif op.kind in _ENTRIES or "empty" in op.kind:
            if op.kind in _ENTRIES and not op.inputs:
                op.inputs = self._exits.pop(scope, [])
            if op.kind != "tensor" and (applied := source.autograd_function()):
                op.kind, arguments = applied
                ports = self._flow.sources(operands(arguments), scope)
                op.inputs = list(dict.fromkeys(ports + op.inputs))
                op.attributes = source.current_line()


def _read(call: _Call, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """The operands whose values matter."""
    if call.name in _LIKE_SECOND:
        return tensors[:1]
    if call.name.startswith("new_") or call.name == "new":
        return tensors[1:]
    if "out" in call.kwargs:
        return operands((call.args, {**call.kwargs, "out": None}))
    return tensors


def _changes_nothing(
    call: _Call, tensors: list[torch.Tensor], results: list[torch.Tensor]
) -> bool:
    """Whether the one result is just the first operand, or its copy on meta."""
    if not tensors or len(results) != 1:
        return False
    old, new = tensors[0], results[0]
    if call.name in ("to", "type_as"):
        return old.dtype == new.dtype and new.is_meta
    is_kernel = isinstance(call.function, torch._ops.OpOverload)
    storage = storage_of(new)
    return (
        (call.name in _VIEWS or (is_kernel and call.name in ("detach", "alias")))
        and storage is not None
        and storage is storage_of(old)
        and (old.shape, old.dtype) == (new.shape, new.dtype)
    )
