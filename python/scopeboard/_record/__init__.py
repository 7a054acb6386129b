"""Records one forward pass of a PyTorch model as a GraphDef.

`record` runs a pass of its own and undoes it. An `Observation` watches the caller's.
Importing this package does not import torch.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .. import _native

if TYPE_CHECKING:
    import torch

_thread = threading.local()


@dataclass(frozen=True)
class Recording:
    graph_def: bytes
    error: Exception | None
    """What the forward pass raised. The graph then ends at the op that failed."""


def is_recording() -> bool:
    """Whether this thread is inside `record`."""
    return getattr(_thread, "recording", False)


def record(model: "torch.nn.Module", inputs: object) -> Recording:
    """Runs the model once, and leaves it as it was.

    `inputs` is a tensor, a tuple or list of arguments, or a mapping of keywords.
    """
    from .sandbox.forward import run

    outer = is_recording()
    try:
        _thread.recording = True
        nodes, error = run(model, inputs)
    finally:
        _thread.recording = outer
    return Recording(_native.encode_graph_def(nodes), error)


class Observation:
    """Watches what this thread computes from now until `finish`, or until `backward`.

    It changes no result and undoes nothing. `function` only names the arguments.
    """

    def __init__(
        self,
        model: "torch.nn.Module",
        function: Callable[..., object],
        args: Sequence[object],
        kwargs: Mapping[str, object],
    ) -> None:
        from .arguments import name_arguments, signature_of
        from .modules import ModuleTree
        from .observe.observer import Observer

        self._observer = Observer(ModuleTree(model))
        self._observer.start(name_arguments(signature_of(function), args, kwargs))

    def finish(self, result: object, error: Exception | None) -> bytes:
        return _native.encode_graph_def(self._observer.finish(result, error))
