"""`graph`: a model's drawing, for a notebook, a file or a snapshot test."""

from __future__ import annotations

import base64
import contextlib
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Path, names, path_text

if TYPE_CHECKING:
    import torch

Expand = bool | str | Iterable[str]

MAX_REPR_LINES = 100
FAILURE_NOTE = "This error's `drawing` shows the graph up to the op that failed."


def graph(model: torch.nn.Module | Path, inputs: object = None) -> Drawing:
    """Draws one forward pass of a PyTorch model, or a model file, or the graph in a run's folder.

    `inputs` is a tensor, a tuple of arguments, or a dict of keywords.

    >>> drawing = scopeboard.graph(model, torch.zeros(1, 3, 224, 224))
    >>> drawing.save("model.svg")

    If the forward pass raises, so does this. The error's attribute `drawing` then has the graph
    up to the op that failed, and a notebook shows that above the traceback.
    """
    if isinstance(model, str | bytes | os.PathLike):
        if inputs is not None:
            raise TypeError("inputs go only with a model, and not with a path")
        return Drawing(path_text(model))
    # Without this check, a wrong argument would import torch, or fail for the lack of it.
    if "torch" not in sys.modules:
        raise TypeError(
            f"graph needs a torch.nn.Module or a path, not {type(model).__name__}"
        )
    from ._record import record

    recording = record(model, inputs)
    if recording.error is None:
        return Drawing(recording.graph_def)
    # No trouble with the drawing may hide the model's own error.
    with contextlib.suppress(Exception):
        _attach(Drawing(recording.graph_def), recording.error)
    raise recording.error


def _attach(drawing: Drawing, error: Exception) -> None:
    vars(error)["drawing"] = drawing
    if sys.version_info >= (3, 11):
        error.add_note(FAILURE_NOTE)
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        ipython.display.display(drawing)


class Drawing:
    """A graph that `graph` made. In a notebook it shows itself, and its scopes open and close.

    `expand` opens a scope such as `"layer1.0"`, a list of scopes, or with `True` every scope.
    """

    def __init__(self, source: bytes | str) -> None:
        """`source` is an encoded GraphDef, or a path."""
        self._source = source
        self._graph = (
            _native.LoadedGraph.decode(source)
            if isinstance(source, bytes)
            else _native.LoadedGraph.open(source)
        )

    def text(self, *, detail: bool = False, expand: Expand = False) -> str:
        """An outline with no coordinates, which is the same on every run and machine.

        With `detail` it has every op of the model, with its attributes, dtypes and operands.
        """
        return self._graph.text(_scopes(expand), bool(detail))

    def svg(self, *, expand: Expand = False) -> str:
        """A standalone SVG document."""
        return self._graph.svg(_scopes(expand))

    def save(self, path: Path, *, detail: bool = False, expand: Expand = False) -> None:
        """Writes `.svg`, `.html`, `.json` or `.txt`, as `board graph -o` does."""
        self._graph.save(path_text(path), _scopes(expand), bool(detail))

    def __repr__(self) -> str:
        lines = self.text().splitlines()
        if len(lines) > MAX_REPR_LINES:
            lines[MAX_REPR_LINES:] = [f"… text() has all {len(lines):,} lines"]
        return "\n".join(lines)

    def __reduce__(self) -> tuple[Any, ...]:
        """An error that holds a drawing must still pass from one process to another."""
        return Drawing, (self._source,)

    def _repr_html_(self) -> str:
        """A viewer that distrusts HTML removes the style sheet. Then only the picture shows."""
        sheets, svg = self._graph.for_notebook()
        if svg is None:
            return sheets
        url = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
        return f'{sheets}<img class="scopeboard-still" alt="The graph of the model" src="{url}">'

    def _repr_svg_(self) -> str | None:
        return self._graph.for_notebook()[1]


def _scopes(expand: Expand) -> bool | list[str]:
    return expand if isinstance(expand, bool) else names("expand", expand or [])
