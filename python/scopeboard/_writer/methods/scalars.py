"""Scalars, hyperparameters, and the layout of charts."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..arguments import as_float, as_mapping, as_tag, as_text
from ..base import Path, WriterBase
from ..encode import scalars as encode
from ..errors import naming
from ..files import SUMMARY, FileWriter
from ..history import Points, ScalarHistory

_NO_TEXT = ""


class ScalarMethods(WriterBase):
    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        new_style: bool | str = False,
        double_precision: bool | str = False,
        display_name: str = "",
        summary_description: str = "",
    ) -> None:
        """Logs one point of a curve, as a 32-bit float.

        With `new_style` it is stored as a tensor, of 64 bits with `double_precision`.
        """
        # An option that is an array would raise if it were tested for truth here.
        is_plain = new_style is double_precision is False and (
            display_name is summary_description is _NO_TEXT
        )
        if is_plain and self._main._try_scalar(
            tag, scalar_value, global_step, walltime
        ):
            return
        if not self._enabled:
            return
        # tensorboardX has its two texts in these positions.
        if isinstance(new_style, str):
            display_name = new_style
            new_style = False
        if isinstance(double_precision, str):
            summary_description = double_precision
            double_precision = False
        with naming(tag):
            dtype = encode.scalar_dtype(new_style, double_precision)
            value = as_float(scalar_value, "the value")
            summary = encode.scalar(
                tag, value, dtype, display_name, summary_description
            )
            self._main._add_scalar(
                tag, summary, self._shared.step(global_step), walltime
            )

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Logs several curves of one chart, each in the child folder `MAINTAG_KEY`."""
        if not self._enabled:
            return
        with naming(main_tag):
            tag, shared = as_tag(main_tag), self._shared
            step, seconds = shared.step(global_step), shared.wall_time(walltime)
            has_step = global_step is not None or shared.default_step is not None
            given = as_mapping(tag_scalar_dict, "tag_scalar_dict")
            points = [
                (self._curve(tag, str(key)), as_float(value, "each value"))
                for key, value in given.items()
            ]
            for (file, series), value in points:
                if not file._try_scalar(tag, value, step, seconds):
                    file._add_scalar(tag, encode.scalar(tag, value), step, seconds)
                self._history.append(series, seconds, step if has_step else None, value)

    def _curve(self, tag: str, key: str) -> tuple[FileWriter, str]:
        """The file of one key of `add_scalars`, and its name in `scalar_dict`."""
        if (tag, key) not in self._curves:
            file = self._child(encode.folder_name(f"{tag.replace('/', '_')}_{key}"))
            series = os.path.join(os.fsdecode(self.log_dir), tag, key)
            self._curves[tag, key] = file, series
        return self._curves[tag, key]

    @property
    def scalar_dict(self) -> Points:
        """The points of `add_scalars`, as `{"LOGDIR/TAG/KEY": [[time, step, value]]}`."""
        return self._history.points()

    @scalar_dict.setter
    def scalar_dict(self, points: Mapping[str, Iterable[Sequence[Any]]]) -> None:
        self._history = ScalarHistory()
        for key, series in points.items():
            for point in series:
                self._history.append(key, *point)

    def export_scalars_to_json(self, path: Path) -> None:
        """Writes `scalar_dict` to a file, and empties it."""
        import json

        name = os.fspath(path)
        if self._enabled:
            with self._shared.tolerating_full_disk(name):
                with open(name, "w") as file:
                    json.dump(self.scalar_dict, file)
                self._history = ScalarHistory()

    def add_hparams(
        self,
        hparam_dict: Mapping[str, Any],
        metric_dict: Mapping[str, Any],
        hparam_domain_discrete: Mapping[str, Sequence[Any]] | str | None = None,
        run_name: Path | int | None = None,
        global_step: int | None = None,
        name: Path | None = None,
    ) -> None:
        """Logs hyperparameters and final results, in the child folder `run_name`.

        The default name is the time. `name` is tensorboardX's word for `run_name`.
        """
        if not self._enabled:
            return
        # tensorboardX has `name` and `global_step` in these positions.
        if isinstance(hparam_domain_discrete, str):
            hparam_domain_discrete, name = None, hparam_domain_discrete
        if isinstance(run_name, int) and global_step is None:
            run_name, global_step = None, run_name
        with naming("hparams"):
            metrics = as_mapping(metric_dict, "metric_dict")
            summaries = encode.hparams(hparam_dict, metrics, hparam_domain_discrete)
            for tag, value in metrics.items():
                number = as_float(value, f"the metric {tag!r}")
                summaries.append(encode.scalar(tag, number))
            step = self._shared.step(global_step)
            child = name if run_name is None else run_name
            child = os.fspath(child) if isinstance(child, os.PathLike) else child
            child = "" if child is None else as_text(child, "run_name")
            child = encode.folder_name(child or str(time.time()))
            file = FileWriter(
                os.path.join(self._main.get_logdir(), child), self._shared
            )
            for summary in summaries:
                file._add(SUMMARY, summary, step, None)
            file.close()

    def add_custom_scalars(self, layout: Mapping[str, Mapping[str, Any]]) -> None:
        """Logs a layout: `{category: {title: ["Multiline" or "Margin", tags]}}`."""
        self._log("custom_scalars", 0, None, lambda _: encode.layout(layout))

    def add_custom_scalars_multilinechart(
        self, tags: Sequence[str], category: str = "default", title: str = "untitled"
    ) -> None:
        """Logs a layout of one chart, with the curves that these patterns match."""
        self._add_chart(category, title, ["Multiline", tags])

    def add_custom_scalars_marginchart(
        self, tags: Sequence[str], category: str = "default", title: str = "untitled"
    ) -> None:
        """Logs a layout of one chart, with a value, its lower bound and its upper bound."""
        self._add_chart(category, title, ["Margin", tags])

    def _add_chart(self, category: str, title: str, chart: object) -> None:
        with naming("custom_scalars"):
            layout = {as_text(category, "category"): {as_text(title, "title"): chart}}
        self.add_custom_scalars(layout)

    def _add_settings(
        self, settings: Mapping[str, Any], metrics: Iterable[str] = ()
    ) -> None:
        """Logs hyperparameters in the writer's own file, for a training that goes on."""
        with naming("hparams"):
            experiment, start, _ = encode.hparams(settings, metrics, None)
        for summary in experiment, start:
            self._main._add(SUMMARY, summary, 0, None)
