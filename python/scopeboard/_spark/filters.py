"""Applies Spark's filters on a column of names."""

from __future__ import annotations

from pyspark.sql import datasource as spark


def column_of(condition: spark.Filter) -> str | None:
    """The column that it tests, if `holds` can apply it."""
    if isinstance(condition, spark.Not):
        return column_of(condition.child)
    texts = (
        spark.EqualTo,
        spark.EqualNullSafe,
        spark.StringStartsWith,
        spark.StringEndsWith,
        spark.StringContains,
    )
    if isinstance(condition, texts):
        values = [condition.value]
    elif isinstance(condition, spark.In):
        values = list(condition.value)
    else:
        return None
    # A comparison with NULL is neither true nor false, so it is left to Spark.
    is_plain = all(isinstance(value, str) for value in values)
    return ".".join(condition.attribute) if is_plain else None


def holds(condition: spark.Filter, name: str) -> bool:
    match condition:
        case spark.Not():
            return not holds(condition.child, name)
        case spark.EqualTo() | spark.EqualNullSafe():
            return bool(name == condition.value)
        case spark.In():
            return name in condition.value
        case spark.StringStartsWith():
            return name.startswith(condition.value)
        case spark.StringEndsWith():
            return name.endswith(condition.value)
        case spark.StringContains():
            return condition.value in name
    raise AssertionError(f"{condition} was not accepted")
