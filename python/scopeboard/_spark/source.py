"""The format `scopeboard`: its schema and its options."""

from __future__ import annotations

import json
import os
import re

from pyspark.sql.datasource import DataSource
from pyspark.sql.types import StructType

from .reader import COLUMNS, SCHEMA, FilteringReader, Reader

# Each partition lists the whole logdir again.
DEFAULT_PARTITIONS = 64


class Source(DataSource):
    reader_type = Reader

    @classmethod
    def name(cls) -> str:
        return "scopeboard"

    def schema(self) -> str:
        return SCHEMA

    def reader(self, schema: StructType) -> Reader:
        if schema.names != COLUMNS:
            raise ValueError(f"the schema of logs is fixed: {SCHEMA}")
        option = self.options.get
        paths = json.loads(option("paths") or "[]") + _listed(option("path"))
        if not paths:
            raise ValueError('no logs were given: name a folder, as in load("runs")')
        partitions = option("partitions") or str(DEFAULT_PARTITIONS)
        if not partitions.isdecimal() or int(partitions) < 1:
            raise ValueError(f"partitions must be a number from 1, not {partitions!r}")
        formats, workspace = option("formats"), option("workspace")
        options = {
            "formats": None if formats is None else formats.split(","),
            "step_column": option("step_column"),
            "time_column": option("time_column"),
            "workspace": workspace and _absolute(workspace),
        }
        patterns = {name: re.compile(option(name) or "") for name in ("run", "tag")}
        paths = [_absolute(path) for path in paths]
        return self.reader_type(paths, options, int(partitions), patterns)


class FilteringSource(Source):
    reader_type = FilteringReader


def _listed(value: str | None) -> list[str]:
    return [] if value is None else [value]


def _absolute(path: str) -> str:
    """An executor has another working folder. Spark's users also write `file://` and `s3a://`."""
    path = path.removeprefix("file://").replace("s3a://", "s3://", 1)
    return path if "://" in path else os.path.abspath(os.path.expanduser(path))
