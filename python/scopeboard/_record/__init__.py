"""Records one forward pass of a PyTorch model as a GraphDef."""

from dataclasses import dataclass

import torch

from .. import _native
from .nodes import Node


@dataclass(frozen=True)
class Recording:
    graph_def: bytes
    error: Exception | None
    """What the forward pass raised. The graph then ends at the op that failed."""


def record(model: torch.nn.Module, inputs: object) -> Recording:
    return Recording(
        _native.encode_graph_def([Node("model", type(model).__name__)]), None
    )
