"""Switches off `torch.compile` for a while, since compiled code hides its ops."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

HAS_STANCES = hasattr(torch.compiler, "set_stance")  # Since torch 2.6.


@contextmanager
def eager() -> Iterator[None]:
    with ExitStack() as stack:
        if dynamo := sys.modules.get("torch._dynamo"):
            if HAS_STANCES:
                stack.enter_context(torch.compiler.set_stance("force_eager"))
            else:
                stack.enter_context(dynamo.config.patch(disable=True))
        yield


def uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A pass can start inside compiled code, where `eager` comes too late."""
    dynamo = sys.modules.get("torch._dynamo")
    return dynamo.disable(function) if dynamo else function


def allow_compiling(forward: object) -> None:
    """Older versions never again compile a function that they met in such a pass."""
    if frames := sys.modules.get("torch._dynamo.eval_frame"):
        while forward is not None:
            code = getattr(forward, "__code__", None)
            module = str(getattr(forward, "__globals__", {}).get("__name__"))
            if module.startswith("torch."):
                code = None
            if code and not frames._debug_get_cache_entry_list(code):
                frames.reset_code(code)
            forward = getattr(forward, "__wrapped__", None)


def keep_backward_eager(results: list[torch.Tensor]) -> None:
    """A checkpoint that ran eagerly must also be recomputed eagerly, or it raises."""
    if "torch._dynamo" not in sys.modules:
        return

    def begin(_: torch.Tensor) -> None:
        for handle in handles:
            handle.remove()
        # If the backward pass raises, the engine drops `close`, which ends `eager` too.
        stack = ExitStack()
        stack.enter_context(eager())
        torch.autograd.Variable._execution_engine.queue_callback(stack.close)

    handles = [
        tensor.register_hook(begin)  # type: ignore[no-untyped-call]
        for tensor in results
        if tensor.grad_fn is not None
    ]
