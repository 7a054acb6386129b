"""Histograms and precision-recall curves."""

from __future__ import annotations

import operator
from functools import cached_property
from itertools import accumulate, repeat, takewhile
from typing import Any

from ..base import WriterBase
from ..encode import histograms


class DistributionMethods(WriterBase):
    @cached_property
    def default_bins(self) -> list[float]:
        """The edges of `bins="tensorflow"`: 0, and sizes from 1e-12 to 1e20 in steps of 10%."""
        growing = accumulate(repeat(1.1), operator.mul, initial=1e-12)
        sizes = list(takewhile(lambda size: size < 1e20, growing))
        return [-size for size in reversed(sizes)] + [0.0] + sizes

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: int | None = None,
        bins: Any = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        """Logs a distribution. `bins` is "tensorflow", or as for `numpy.histogram`.

        NaN and infinity are in no bucket. Their count is the scalar `TAG/non_finite`.
        """
        if isinstance(bins, str) and bins == "tensorflow":
            bins = self.default_bins
        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: histograms.histogram(tag, values, bins, max_bins),
        )

    def add_histogram_raw(
        self,
        tag: str,
        min: Any,
        max: Any,
        num: Any,
        sum: Any,
        sum_squares: Any,
        bucket_limits: Any,
        bucket_counts: Any,
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Logs a histogram that is already counted. The limits are the right edges."""
        moments = {
            "min": min,
            "max": max,
            "num": num,
            "sum": sum,
            "sum_squares": sum_squares,
        }
        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: histograms.raw(tag, moments, bucket_limits, bucket_counts),
        )

    def add_pr_curve(
        self,
        tag: str,
        labels: Any,
        predictions: Any,
        global_step: int | None = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Logs precision and recall, from labels of 0 or 1 and predicted probabilities."""
        from ..encode import pr_curves

        self._log(
            tag,
            global_step,
            walltime,
            lambda tag: pr_curves.curve(
                tag, labels, predictions, num_thresholds, weights
            ),
        )

    def add_pr_curve_raw(
        self,
        tag: str,
        true_positive_counts: Any,
        false_positive_counts: Any,
        true_negative_counts: Any,
        false_negative_counts: Any,
        precision: Any,
        recall: Any,
        global_step: int | None = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Logs a precision-recall curve that is already counted.

        The length of the rows is the number of thresholds. `weights` is not used.
        """
        from ..encode import pr_curves

        positives = [true_positive_counts, false_positive_counts]
        negatives = [true_negative_counts, false_negative_counts]
        rows = [*positives, *negatives, precision, recall]
        self._log(tag, global_step, walltime, lambda tag: pr_curves.raw(tag, rows))
