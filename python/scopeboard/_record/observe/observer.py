"""Starts and stops the watching of one pass."""

from contextlib import ExitStack

import torch

from ..modules import ModuleTree
from ..naming import name_nodes
from ..nested import named_tensors
from ..nodes import Node
from ..trace import Op
from . import compilers
from .calls import Calls
from .dataflow import Dataflow
from .faults import Faults
from .ops import FunctionMode
from .runner import Runner


class Observer:
    def __init__(self, tree: ModuleTree, runner: Runner | None = None) -> None:
        self._tree = tree
        self._runner = runner or Runner()
        self._faults = Faults()
        self._calls = Calls(tree)
        self._flow = Dataflow(tree)
        self._mode = FunctionMode(
            self._calls, self._flow, self._runner, self._faults, self._end
        )
        self._watching = ExitStack()
        # A function mode cannot leave while it handles a call, as of `backward`.
        self._function_mode = ExitStack()
        self._has_ended = False

    def start(self, inputs: dict[str, object]) -> None:
        with self._faults, ExitStack() as stack:
            self._add_inputs(inputs)
            stack.enter_context(compilers.eager())
            stack.enter_context(self._calls.following(self._mode.failures.blame_module))
            stack.enter_context(self._mode.kernels)
            self._function_mode.enter_context(self._mode)
            self._watching = stack.pop_all()

    def stop(self) -> None:
        with self._watching:
            self._function_mode.close()

    def finish(self, result: object, error: Exception | None) -> list[Node]:
        self.stop()
        if not self._has_ended:
            self._end(result, error)
        nodes = []
        with self._faults:
            nodes = name_nodes(
                self._tree, self._calls.scopes, self._flow.ops, self._flow.weight_ops
            )
        self._faults.report()
        return nodes

    def _end(self, result: object, error: Exception | None = None) -> None:
        self._has_ended = True
        with self._faults, torch._C.DisableTorchFunction():
            self._watching.close()
            if self._runner.is_real or not compilers.HAS_STANCES:
                for place in self._tree.places.values():
                    compilers.allow_compiling(getattr(place.module, "forward", None))
            if error is not None:
                root = self._calls.scopes[0]
                self._flow.ops.append(self._mode.failures.blamed_op(error, root))
                return
            outputs = named_tensors(result)
            for name, tensor in outputs:
                self._add_output(name or "output", tensor)
            if self._runner.is_real:
                compilers.keep_backward_eager([tensor for _, tensor in outputs])

    def _add_inputs(self, inputs: dict[str, object]) -> None:
        for name, tensor in named_tensors(inputs):
            if not self._flow.knows(tensor):
                op = Op("Input", None, name)
                self._flow.ops.append(op)
                self._flow.define(tensor, op.add_output(tensor))

    def _add_output(self, name: str, tensor: torch.Tensor) -> None:
        root = self._calls.scopes[0]
        ports = self._flow.sources([tensor], root)
        if (
            len(ports) > 1
        ):  # It was written through a view, and an output has one input.
            merged = Op("alias", root, inputs=ports)
            self._flow.ops.append(merged)
            ports = [merged.add_output(tensor)]
        op = Op("Output", None, name, inputs=ports)
        op.add_output(tensor)
        self._flow.ops.append(op)
