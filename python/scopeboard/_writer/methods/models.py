"""Graphs, embeddings, and watching a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from ... import _native
from .. import process
from ..arguments import as_tag
from ..base import Path, WriterBase
from ..encode import graph_files
from ..errors import naming
from ..files import GRAPH_DEF

if TYPE_CHECKING:
    from torch.nn import Module

    from ..._watch import Watch
    from .. import SummaryWriter


class ModelMethods(WriterBase):
    def add_graph(
        self,
        model: Module,
        input_to_model: object = None,
        verbose: bool = False,
        use_strict_trace: bool = True,
        *,
        inputs: object = None,
    ) -> None:
        """Runs the model once, and logs its graph. `verbose` also prints the graph.

        The input is a tensor, a tuple of arguments, or a dict of keywords. If the model
        raises, the graph up to the op that failed is logged, and the error is raised
        again. `use_strict_trace` is not used, since nothing is traced. `inputs` is
        another name for `input_to_model`.
        """
        if not self._enabled:
            return
        from ..._record import record

        recording = record(model, input_to_model if inputs is None else inputs)
        self._add_graph_def(recording.graph_def)
        if recording.error is not None:
            self.flush()
            raise recording.error
        if verbose:
            print(_native.graph_outline(recording.graph_def), end="")

    def add_onnx_graph(self, prototxt: Any = None, onnx_model_file: Any = None) -> None:
        """Logs the graph of an ONNX file. `onnx_model_file` is tensorboardX's name for it."""
        model = onnx_model_file if prototxt is None else prototxt
        if self._enabled:
            with naming(model if isinstance(model, str) else "the ONNX graph"):
                self._add_graph_def(graph_files.onnx(model))

    def add_openvino_graph(self, xmlname: Path) -> None:
        """Logs the graph in an OpenVINO model's XML file."""
        if self._enabled:
            with naming(xmlname):
                self._add_graph_def(graph_files.openvino(xmlname))

    def add_embedding(
        self,
        mat: Any,
        metadata: Any = None,
        label_img: Any = None,
        global_step: int | None = None,
        tag: str = "default",
        metadata_header: Sequence[str] | None = None,
    ) -> None:
        """Writes the projector's files for a matrix with a row for each point.

        `metadata` has a label for each point, or a row of labels under `metadata_header`.
        `label_img` has an image for each point, in the layout NCHW.
        """
        if not self._enabled:
            return
        from ..embedding import Embedding

        with naming(tag):
            step = self._shared.step(global_step)
            embedding = Embedding(as_tag(tag), step, mat)
            embedding.set_labels(metadata, metadata_header)
            embedding.set_images(label_img)
            with self._shared.tolerating_full_disk(self._main.get_logdir()):
                embedding.write(self._main.get_logdir())

    def watch(
        self,
        model: Module,
        every: int = 100,
        *,
        histograms: bool = False,
        step: Callable[[], int] | None = None,
        profile: int = 0,
    ) -> Watch:
        """Logs each layer's weights, gradients and activations, every so many steps.

        `step` returns the training's step, if the steps are not to be counted from 0.
        `profile` is a number of steps to run under PyTorch's profiler, after five others.
        Watching ends with `remove()` on the result, or when the writer is closed.
        """
        from ..._watch import Watch

        writer = cast("SummaryWriter", self)
        watch = Watch(
            writer,
            model,
            every=every,
            histograms=histograms,
            step=step,
            profile=profile,
        )
        process.listen(self)
        for earlier in self._watches:
            watch._replace(earlier)
        self._watches.append(watch)
        return watch

    def _add_graph_def(self, graph_def: bytes) -> None:
        self._main._add(GRAPH_DEF, graph_def, 0, None)
