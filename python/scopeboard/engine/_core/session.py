"""Sessions, which run a graph and keep its variables."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._native import EngineFailure, EngineSession
from . import nest, values
from .failures import Translating, translated
from .graph import Graph, defaults, get_default_graph, remove_last
from .sparse import SparseTensor
from .tensor import Operation, SymbolicTensorError, Tensor

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass
class GPUOptions:
    """The GPU's memory is always taken as it is needed."""

    allow_growth: bool = True


@dataclass(kw_only=True)
class ConfigProto:
    allow_soft_placement: bool = False
    log_device_placement: bool = False
    # One pool of threads serves both purposes, and has the larger count. 0 is one thread per core.
    intra_op_parallelism_threads: int = 0
    inter_op_parallelism_threads: int = 0
    device_count: dict[str, int] = field(default_factory=dict)
    gpu_options: GPUOptions = field(default_factory=GPUOptions)


@dataclass(frozen=True)
class DeviceAttributes:
    name: str
    device_type: str
    physical_device_desc: str


class Session:
    """In a `with` block it is the default session, and its graph is the default graph."""

    def __init__(
        self,
        target: str = "",
        graph: Graph | None = None,
        config: ConfigProto | None = None,
    ) -> None:
        if target:
            raise TypeError(
                "A session runs in this process, so it has no target. Pass a graph as `graph=`."
            )
        self.graph, config = graph or get_default_graph(), config or ConfigProto()
        self._native = EngineSession(
            self.graph._native,
            config.allow_soft_placement,
            config.log_device_placement,
            max(
                config.intra_op_parallelism_threads, config.inter_op_parallelism_threads
            ),
            config.device_count.get("GPU") == 0,
        )
        # Closing waits for a GPU, whose driver may crash if Python exits first.
        weakref.finalize(self, self._native.close)
        self._blocks = ExitStack()
        # Ctrl-C ends a wait for this lock, but not one for the engine's.
        self._turn = threading.RLock()
        self.graph._used_by(self)

    def run(self, fetches: Any, feed_dict: Any = None) -> Any:
        """The values of tensors, names, and nests of them, as NumPy's. An operation gives None.

        Other threads run meanwhile. Ctrl-C stops the run before its next op.
        """
        tensors: list[tuple[int, int]] = []
        targets: list[int] = []

        def ask(fetch: Any) -> Any:
            if isinstance(fetch, SparseTensor):
                return nest.transform(ask, fetch._parts)
            element = self._element(fetch)
            if isinstance(element, Operation):
                targets.append(element._index)
                return None
            tensors.append(element._id)
            return len(tensors) - 1

        places = nest.transform(ask, fetches)
        feeds: list[tuple[tuple[int, int], Any]] = []
        if not (feed_dict is None or hasattr(feed_dict, "items")):
            raise TypeError(
                f"feed_dict must be a dict, as {{x: 1}} is, not a {type(feed_dict).__name__}."
            )
        for key, value in feed_dict.items() if feed_dict else ():
            self._add_feed(feeds, key, value)
        try:
            with self._turn:
                results = self._native.run(tensors, targets, feeds)
        except EngineFailure as failure:
            raise translated(failure, self.graph) from None
        # An array with no axes gives a scalar, and any other gives itself.
        return nest.transform(
            lambda place: None if place is None else results[place][()], places
        )

    def _element(self, fetch: Any) -> Tensor | Operation:
        if isinstance(fetch, Tensor | Operation) and fetch.graph is self.graph:
            return fetch
        try:
            element: Tensor | Operation = self.graph.as_graph_element(fetch)
        except KeyError as error:
            raise ValueError(error.args[0]) from None
        except TypeError as error:
            hint = ""
            if callable(fetch):
                hint = "Call the function, and fetch its result."
            elif isinstance(fetch, np.ndarray | np.generic):
                hint = "Did a result replace the tensor of the same name?"
            raise TypeError(
                f"Fetch argument {fetch!r} has invalid type. {error} {hint}"
            ) from None
        return element

    def _add_feed(
        self, feeds: list[tuple[tuple[int, int], Any]], key: Any, value: Any
    ) -> None:
        if isinstance(key, SparseTensor | tuple):
            keys = key._parts if isinstance(key, SparseTensor) else key
            for part in zip(keys, value, strict=True):
                self._add_feed(feeds, *part)
            return
        try:
            tensor = self.graph.as_graph_element(key)
        except (KeyError, TypeError, ValueError) as error:
            raise TypeError(
                f"Cannot interpret feed_dict key as Tensor: {error.args[0]}"
            ) from None
        if not isinstance(tensor, Tensor):
            raise TypeError(
                f"Cannot interpret feed_dict key as Tensor: {tensor.name} is an Operation. Its first tensor is {tensor.name}:0."
            )
        try:
            feeds.append((tensor._id, values.fed(value, tensor.dtype)))
        except SymbolicTensorError:
            raise TypeError(
                f"The value of a feed cannot be a tf.Tensor object, as that of {tensor.name} is."
            ) from None
        except (TypeError, ValueError, OverflowError) as error:
            kind = ValueError if isinstance(error, ValueError) else TypeError
            raise kind(
                f"Cannot feed this value for Tensor {tensor.name}: {error}"
            ) from None

    def list_devices(self) -> list[DeviceAttributes]:
        with self._turn, Translating():
            return [
                DeviceAttributes(name, name.split(":")[-2], text)
                for name, text in self._native.devices()
            ]

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def()

    @contextmanager
    def as_default(self) -> Iterator[Session]:
        """Makes this the session of `Tensor.eval` and `Operation.run` in a `with` block."""
        defaults.sessions.append(self)
        try:
            yield self
        finally:
            remove_last(defaults.sessions, self)

    def close(self) -> None:
        self._native.close()

    def __enter__(self) -> Self:
        self._blocks.enter_context(self.graph.as_default())
        self._blocks.enter_context(self.as_default())
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.close()
        self.close()


class InteractiveSession(Session):
    """A session that is the default one until it is closed."""

    def __init__(
        self,
        target: str = "",
        graph: Graph | None = None,
        config: ConfigProto | None = None,
    ) -> None:
        super().__init__(target, graph, config)
        self._blocks.enter_context(self.as_default())
        if graph is not None:
            self._blocks.enter_context(graph.as_default())

    def close(self) -> None:
        self._blocks.close()
        super().close()


def get_default_session() -> Session | None:
    return defaults.sessions[-1] if defaults.sessions else None
