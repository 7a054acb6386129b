"""Records one forward pass of a PyTorch model as a GraphDef.

Importing this package does not import torch.
"""

import threading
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
    from .forward import run

    outer = is_recording()
    try:
        _thread.recording = True
        nodes, error = run(model, inputs)
    finally:
        _thread.recording = outer
    return Recording(_native.encode_graph_def(nodes), error)
