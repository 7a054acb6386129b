"""Tables, as the JSON that W&B and MLflow log too."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ... import _native
from ..arguments import as_list

_MAX_BYTES = 64 << 20


def table(tag: str, data: Any, columns: object) -> bytes:
    names, rows = _rows(data, None if columns is None else as_list(columns, "columns"))
    for number, row in enumerate(rows):
        if len(row) != len(names):
            raise ValueError(
                f"row {number} has {len(row)} cells for {len(names)} columns"
            )
    document = {"columns": [str(name) for name in names], "data": rows}
    text = json.dumps(document, ensure_ascii=False, default=_cell)
    encoded = text.encode(errors="replace")
    if len(encoded) > _MAX_BYTES:
        raise ValueError("the table is over the limit of 64 MiB")
    return _native.encode_table(tag, encoded)


def _rows(data: Any, names: list[Any] | None) -> tuple[list[Any], list[list[Any]]]:
    # A pandas frame is no `Mapping`, but gives its columns in the same way.
    if hasattr(data, "keys"):
        names = list(data.keys()) if names is None else names
        cells = [as_list(data[name], f"the column {name!r}") for name in names]
        if len({len(column) for column in cells}) > 1:
            lengths = {name: len(column) for name, column in zip(names, cells)}
            raise ValueError(f"the columns differ in length: {lengths}")
        return names, [list(row) for row in zip(*cells)]
    rows = as_list(data, "data")
    if all(isinstance(row, Mapping) for row in rows):
        if names is None:
            names = list(dict.fromkeys(name for row in rows for name in row))
        return names, [[row.get(name) for name in names] for row in rows]
    if names is None:
        raise ValueError("rows that are not dicts need columns=[NAME, ...]")
    return names, [as_list(row, "a row") for row in rows]


def _cell(value: Any) -> object:
    """A tensor or a NumPy value becomes numbers, and anything else its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
