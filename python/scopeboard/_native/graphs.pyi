from collections.abc import Sequence

from .._record.nodes import Node

def encode_graph_def(nodes: Sequence[Node]) -> bytes: ...
