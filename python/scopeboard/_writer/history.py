"""The points of `add_scalars`, which `export_scalars_to_json` writes."""

from __future__ import annotations

import math
from array import array
from collections import defaultdict

Points = dict[str, list[list[float | None]]]


def _empty_series() -> array[float]:
    return array("d")


class ScalarHistory:
    """Few programs export the points, so each takes only 24 bytes until then."""

    def __init__(self) -> None:
        self._series: dict[str, array[float]] = defaultdict(_empty_series)

    def append(self, key: str, walltime: float, step: int | None, value: float) -> None:
        point = (walltime, math.nan if step is None else step, value)
        self._series[key].extend(point)

    def points(self) -> Points:
        return {
            key: [
                [walltime, None if math.isnan(step) else int(step), value]
                for walltime, step, value in zip(*[iter(numbers)] * 3, strict=True)
            ]
            for key, numbers in self._series.items()
        }
