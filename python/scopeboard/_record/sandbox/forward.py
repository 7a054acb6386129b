"""Runs the one forward pass, and puts back all that it changed."""

import functools
import sys
import warnings
from contextlib import ExitStack
from typing import Any

import torch
from torch.nn import Module
from torch.utils._pytree import tree_map_only

from ..arguments import Arguments
from ..modules import ModuleTree, is_sharded, wrapped
from ..nodes import Node
from ..observe.calls import replaced
from ..observe.observer import Observer
from . import state
from .runner import SandboxRunner
from .undo import Undo


def run(model: Module, inputs: object) -> tuple[list[Node], Exception | None]:
    if not isinstance(model, Module):
        raise TypeError(
            f"the model must be a torch.nn.Module, not {type(model).__name__}"
        )
    if any(map(is_sharded, model.modules())):
        raise ValueError(
            "a model that FSDP has sharded cannot run on one rank: "
            "record it before it is sharded, or build a copy on the meta device"
        )
    tree = ModuleTree(model)
    arguments = Arguments(tree.root, inputs)
    with ExitStack() as stack:
        stack.enter_context(torch.no_grad())
        undo = Undo(stack)
        state.save_random_states(stack)
        state.save_inputs(stack, (arguments.args, arguments.kwargs))
        state.save_model(stack, undo, tree)
        _prepare(stack, tree, arguments)
        observer = Observer(tree, SandboxRunner(undo))
        stack.callback(observer.stop)
        observer.start(arguments.named())
        try:
            result = model(*arguments.args, **arguments.kwargs)
        except Exception as error:  # noqa: BLE001 (the caller gets it, with the graph)
            nodes = observer.finish(None, error)
            if sys.version_info >= (3, 11):
                name = type(tree.root).__name__
                error.add_note(f"The inputs were passed as {name}({arguments}).")
            return nodes, error
        return observer.finish(result, None), None


def _prepare(stack: ExitStack, tree: ModuleTree, arguments: Arguments) -> None:
    evaluate = arguments.lack_targets()
    for module in tree.modules:
        # A module keeps its mode, unless it cannot train on these inputs or one rank.
        if module.training and (evaluate or isinstance(module, torch.nn.SyncBatchNorm)):
            stack.callback(setattr, module, "training", True)
            module.training = False
        if (inner := wrapped(module)) is not None:
            bypass = functools.partial(_bypass, module, inner)
            stack.enter_context(replaced(module, "forward", bypass))
    # Else TorchScript would fuse ops, and count this pass among its profiling runs.
    if optimized := getattr(torch.jit, "optimized_execution", None):
        stack.enter_context(optimized(False))
    stack.callback(torch.set_autocast_cache_enabled, torch.is_autocast_cache_enabled())
    stack.enter_context(warnings.catch_warnings())
    warnings.filterwarnings("ignore", "None of the inputs have requires_grad")


def _bypass(wrapper: Module, inner: Module, /, *args: Any, **kwargs: Any) -> Any:
    """Calls a wrapper's module with no compilation, replica or collective."""
    if vars(wrapper).get("device_ids"):
        device = next((parameter.device for parameter in inner.parameters()), None)
        args, kwargs = tree_map_only(
            torch.Tensor, lambda tensor: tensor.to(device), (args, kwargs)
        )
    return inner(*args, **kwargs)
