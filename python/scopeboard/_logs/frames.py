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


def table_frame(
    tags: Sequence[str], rows: Sequence[tuple[str, list[str], str, list[float | None]]]
) -> pd.DataFrame:
    settings = [json.loads(text) for _, _, text, _ in rows]
    setting_names = sorted({name for one in settings for name in one})
    taken = set(TRIAL_COLUMNS)
    tag_labels = _labels(tags, "values.", taken)
    columns = {
        "name": pd.Series([name for name, _, _, _ in rows], dtype=str),
        "runs": pd.Series([runs for _, runs, _, _ in rows], dtype=object),
    }
    for label, name in zip(_labels(setting_names, "settings.", taken), setting_names):
        columns[label] = _setting_column([one.get(name, pd.NA) for one in settings])
    last = np.array([values for _, _, _, values in rows], dtype=float)
    results = pd.DataFrame(last.reshape(len(rows), len(tags)), columns=tag_labels)
    return pd.concat([pd.DataFrame(columns), results], axis="columns")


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
