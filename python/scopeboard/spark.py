"""Logs as a Spark data source. It needs PySpark 4.1 and PyArrow, and this package on each executor."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["register"]


def register(spark: SparkSession) -> None:
    """Adds the format `scopeboard`, which has the rows of `board export`.

    >>> scopeboard.spark.register(spark)
    >>> spark.read.format("scopeboard").option("tag", "loss").load("s3://bucket/runs")

    Filters on `run` and `tag` are pushed down if `spark.sql.python.filterPushdown.enabled` is
    true when this is called. Then call `load` for each query, since Spark applies one query's
    pushed filters to other queries on the same DataFrame.
    """
    from ._spark.source import FilteringSource, Source

    pushes = spark.conf.get("spark.sql.python.filterPushdown.enabled", "false")
    spark.dataSource.register(
        FilteringSource if str(pushes).lower() == "true" else Source
    )
