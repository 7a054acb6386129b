"""The driver lists the runs and deals them out. Each executor reads its own."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, Filter, InputPartition

from .. import _native
from .filters import column_of, holds

SCHEMA = (
    "run string, tag string, step bigint, wall_time double, value double, "
    "superseded boolean"
)
COLUMNS = [column.split()[0] for column in SCHEMA.split(", ")]


@dataclass
class Reader(DataSourceReader):
    paths: list[str]
    options: dict[str, Any]
    most_partitions: int
    patterns: dict[str, re.Pattern[str]]
    filters: list[Filter] = field(default_factory=list)

    def _keeps(self, column: str, name: str) -> bool:
        filters = (one for one in self.filters if column_of(one) == column)
        is_matched = self.patterns[column].search(name) is not None
        return is_matched and all(holds(one, name) for one in filters)

    def partitions(self) -> list[InputPartition]:
        # The runs of one database stay together, and so do neighbours, which may be one trial.
        by_file: dict[Path | str, list[str]] = {}
        for run, database in _native.list_runs(self.paths, self.options):
            if self._keeps("run", run):
                by_file.setdefault(database or run, []).append(run)
        groups = list(by_file.values())
        count = max(1, min(len(groups), self.most_partitions))
        ends = [len(groups) * index // count for index in range(count + 1)]
        return [
            InputPartition([run for group in groups[start:end] for run in group])
            for start, end in pairwise(ends)
        ]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        if not partition.value:
            return
        batches = _native.Batches(
            self.paths,
            self.options,
            partition.value,
            lambda tag: self._keeps("tag", tag),
        )
        for problem in batches.problems:
            warnings.warn(problem, stacklevel=1)
        for series, columns in batches:
            runs, tags, counts = zip(*series, strict=True)
            rows = np.repeat(np.arange(len(series)), counts)
            names = [pa.array(all, pa.string()).take(rows) for all in (runs, tags)]
            yield pa.record_batch([*names, *map(pa.array, columns)], names=COLUMNS)


class FilteringReader(Reader):
    """Spark refuses a reader with this method, unless pushing down is turned on."""

    def pushFilters(self, filters: list[Filter]) -> list[Filter]:
        self.filters = [one for one in filters if column_of(one) in self.patterns]
        return [one for one in filters if column_of(one) not in self.patterns]
