"""Summary ops and their writer, as in `tf.summary`. A summary's tag is its node's full name."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import _native
from ._core import build as _build
from ._core.failures import Translating as _Translating
from ._core.graph import Graph, GraphKeys, get_collection
from ._core.tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["FileWriter", "histogram", "image", "merge", "merge_all", "scalar", "text"]


def _collected(
    function: str, name: str, inputs: list[Any], collections: Iterable[Any] | None
) -> Tensor:
    summary = _build.call(function, inputs, name)
    for key in _build.either(collections, [GraphKeys.SUMMARIES]):
        summary.graph.add_to_collection(key, summary)
    return summary


def scalar(name: str, tensor: Any, collections: Iterable[Any] | None = None) -> Tensor:
    return _collected("ScalarSummary", name, [tensor], collections)


def histogram(
    name: str, values: Any, collections: Iterable[Any] | None = None
) -> Tensor:
    return _collected("HistogramSummary", name, [values], collections)


def image(
    name: str,
    tensor: Any,
    max_outputs: int = 3,
    collections: Iterable[Any] | None = None,
) -> Tensor:
    return _collected("ImageSummary", name, [tensor, max_outputs], collections)


def text(name: str, tensor: Any, collections: Iterable[Any] | None = None) -> Tensor:
    return _collected("TextSummary", name, [tensor], collections)


def merge(inputs: Iterable[Tensor], *, name: str | None = None) -> Tensor:
    summaries = list(inputs)
    with _build.graph_of(*summaries).name_scope(name or "Merge"):
        return _build.apply("MergeSummary", summaries, None)


def merge_all(
    key: Any = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """None if there are no summaries."""
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


class _Values(list["Summary.Value"]):
    def add(self, *, tag: str, simple_value: float) -> None:
        self.append(Summary.Value(tag=tag, simple_value=simple_value))


class Summary:
    """Numbers that were computed outside the graph, for `FileWriter.add_summary`."""

    @dataclass(kw_only=True)
    class Value:
        tag: str
        simple_value: float = 0.0

    def __init__(self, value: Iterable[Value] = ()) -> None:
        self.value = _Values(value)

    def SerializeToString(self) -> bytes:
        # Encoded messages that follow each other are one merged message.
        return b"".join(
            _native.encode_scalar(value.tag, value.simple_value, None, "", "")
            for value in self.value
        )


class FileWriter:
    """Writes an event file into `logdir`. Events reach it within a second, and when Python exits."""

    def __init__(
        self,
        logdir: str | os.PathLike[str],
        graph: Graph | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        *,
        filename_suffix: str | None = None,
    ) -> None:
        self._logdir = os.fspath(logdir)
        with _Translating():
            self._native = _native.EngineWriter(logdir, filename_suffix or "")
        weakref.finalize(self, self._native.close)
        if graph is not None:
            self.add_graph(graph)

    def get_logdir(self) -> str:
        return self._logdir

    def add_graph(self, graph: Graph) -> None:
        """If the graph has a session, each node is written with the device that runs it there."""
        if not isinstance(graph, Graph):
            raise TypeError(
                f"The graph must be a tf.Graph, such as sess.graph, not a {type(graph).__name__}."
            )
        session = graph._last_session()
        with _Translating():
            self._native.add_graph(graph._native, session._native if session else None)

    def add_summary(self, summary: bytes | Summary, global_step: Any = None) -> None:
        encoded = (
            summary.SerializeToString()
            if hasattr(summary, "SerializeToString")
            else summary
        )
        if not isinstance(encoded, bytes):
            raise TypeError(
                f"A summary must be the result of running a summary op, not {summary!r}."
            )
        with _Translating():
            self._native.add_summary(encoded, int(_build.either(global_step, 0)))

    def flush(self) -> None:
        with _Translating():
            self._native.flush()

    def close(self) -> None:
        with _Translating():
            self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
