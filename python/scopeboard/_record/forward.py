"""Runs the one forward pass, and puts back all that it changed."""

import sys
import warnings
from contextlib import ExitStack

import torch

from . import state
from .arguments import Arguments
from .calls import Calls
from .dataflow import Dataflow
from .modules import ModuleTree
from .naming import name_nodes
from .nested import named_tensors
from .nodes import Node
from .recorder import Recorder
from .trace import Op
from .undo import Undo


def run(model: torch.nn.Module, inputs: object) -> tuple[list[Node], Exception | None]:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(
            f"the model must be a torch.nn.Module, not {type(model).__name__}"
        )
    tree = ModuleTree(model)
    arguments = Arguments(tree.root, inputs)
    calls, flow = Calls(tree), Dataflow(tree.weights)
    with ExitStack() as stack:
        stack.enter_context(torch.no_grad())
        undo = Undo(stack)
        state.save_random_states(stack)
        state.save_inputs(stack, (arguments.args, arguments.kwargs))
        state.save_model(stack, undo, tree)
        _choose_modes(tree, arguments)
        _run_eagerly(stack)
        _add_inputs(flow, arguments)
        recorder = Recorder(calls, flow, undo)
        try:
            with calls.following(recorder.note_error), recorder.kernels, recorder:
                output = model(*arguments.args, **arguments.kwargs)
        except Exception as error:  # noqa: BLE001 (the caller gets it, with the graph so far)
            recorder.note_error(error, calls.scopes[0], arguments.named())
            recorder.add_failure()
            return name_nodes(tree, calls.scopes, flow), error
        for name, tensor in named_tensors(output):
            _add_output(flow, calls, name or "output", tensor)
        return name_nodes(tree, calls.scopes, flow), None


def _choose_modes(tree: ModuleTree, arguments: Arguments) -> None:
    """Each module keeps its mode, unless it could not train on these inputs or on one rank."""
    evaluate = arguments.lack_targets()
    for module in tree.modules:
        if "training" in vars(module) and (
            evaluate or isinstance(module, torch.nn.SyncBatchNorm)
        ):
            module.training = False


def _run_eagerly(stack: ExitStack) -> None:
    """Switches off the compilers, which hide ops, and caches that would outlive the pass."""
    if dynamo := sys.modules.get("torch._dynamo"):
        if hasattr(torch.compiler, "set_stance"):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        else:
            stack.enter_context(dynamo.config.patch(disable=True))
    stack.enter_context(torch.jit.optimized_execution(False))
    # A weight that autocast cached now would have no gradient in the rest of its region.
    stack.callback(torch.set_autocast_cache_enabled, torch.is_autocast_cache_enabled())
    torch.set_autocast_cache_enabled(False)
    stack.enter_context(warnings.catch_warnings())
    warnings.filterwarnings("ignore", "None of the inputs have requires_grad")


def _add_inputs(flow: Dataflow, arguments: Arguments) -> None:
    for name, tensor in named_tensors(arguments.named()):
        if not flow.knows(tensor):
            op = Op("Input", None, name)
            flow.ops.append(op)
            flow.define(tensor, op.add_output(tensor))


def _add_output(flow: Dataflow, calls: Calls, name: str, tensor: torch.Tensor) -> None:
    ports = flow.sources(tensor, calls.scopes[0])
    if len(ports) > 1:  # It was written through a view, and an output has one input.
        merged = Op("alias", calls.scopes[0], inputs=ports)
        flow.ops.append(merged)
        ports = [merged.add_output(tensor)]
    op = Op("Output", None, name, inputs=ports)
    op.add_output(tensor)
    flow.ops.append(op)
