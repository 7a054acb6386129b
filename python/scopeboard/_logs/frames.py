"""Turns the native module's columns and rows into frames."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

POINT_COLUMNS = ("step", "wall_time", "value", "superseded")
TRIAL_COLUMNS = ("name", "runs")
INT64 = range(-(2**63), 2**63)


def scalars_frame(
    series: Sequence[tuple[str, str, int]], columns: Sequence[NDArray[Any]]
) -> pd.DataFrame:
    counts = np.array([count for _, _, count in series], dtype=np.intp)
    names = {
        "run": pd.Index([run for run, _, _ in series], dtype=str).repeat(counts),
        "tag": pd.Index([tag for _, tag, _ in series], dtype=str).repeat(counts),
    }
    return pd.DataFrame({**names, **dict(zip(POINT_COLUMNS, columns))}, copy=False)


def table_frame(tags: Sequence[str], details: Sequence[str], text: str) -> pd.DataFrame:
    """`text` holds the rows as JSON. `details` are the keys of a result to add to its value."""
    rows = json.loads(text)
    setting_names = sorted({name for row in rows for name in row["settings"]})
    last = (
        {"marks": pd.Series([row["marks"] for row in rows], dtype=object)}
        if details
        else {}
    )
    taken = {*TRIAL_COLUMNS, *last}
    results = [(tag, key) for tag in tags for key in ("value", *details)]
    titles = [tag if key == "value" else f"{tag} {key}" for tag, key in results]
    result_labels = _labels(titles, "values.", taken)
    columns = {
        "name": pd.Series([row["name"] for row in rows], dtype=str),
        "runs": pd.Series([row["runs"] for row in rows], dtype=object),
    }
    for label, name in zip(_labels(setting_names, "settings.", taken), setting_names):
        columns[label] = _setting_column(
            [row["settings"].get(name, pd.NA) for row in rows]
        )
    for label, (tag, key) in zip(result_labels, results):
        values = [row["values"][tag][key] for row in rows]
        columns[label] = _result_column(values, key)
    return pd.DataFrame(columns | last)


def _result_column(values: list[Any], key: str) -> "pd.Series[Any]":
    if key in ("n", "step"):
        return pd.Series(values, dtype="int64" if key == "n" else "Int64")
    # JSON holds NaN and the infinities as text.
    return pd.Series(
        [np.nan if one is None else float(one) for one in values], dtype=float
    )


def _labels(names: Sequence[str], prefix: str, taken: set[str]) -> list[str]:
    """The names, with `prefix` before those that are taken. All are taken afterwards."""
    clashes = taken.intersection(names)
    taken.update(names)
    labels = []
    for name in names:
        label = name
        while name in clashes and label in taken:
            label = prefix + label
        taken.add(label)
        labels.append(label)
    return labels


def _setting_column(values: list[Any]) -> "pd.Series[Any]":
    """A column that converts no value: pandas would make floats of ints that have a gap."""
    present = [value for value in values if value is not pd.NA]
    types = {type(value) for value in present}
    has_gap = len(present) < len(values)
    if types == {bool}:
        return pd.Series(values, dtype="boolean" if has_gap else "bool")
    if types == {int} and all(value in INT64 for value in present):
        return pd.Series(values, dtype="Int64" if has_gap else "int64")
    if types in ({float}, {str}):
        return pd.Series([None if value is pd.NA else value for value in values])
    return pd.Series(values, dtype=object)
