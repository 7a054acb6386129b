"""Scalars, hyperparameters, and the layout of charts."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from ... import _native
from ..arguments import as_item, as_list, as_mapping, as_tag, as_text

_FLOAT, _DOUBLE = 1, 2
_MAX_NAME_BYTES = 255


def scalar_dtype(new_style: object, double_precision: object) -> int | None:
    if not as_item(new_style, "new_style"):
        return None
    return _DOUBLE if as_item(double_precision, "double_precision") else _FLOAT


def scalar(
    tag: object,
    value: float,
    dtype: int | None = None,
    display_name: object = None,
    description: object = None,
) -> bytes:
    name = "" if display_name is None else as_text(display_name, "display_name")
    text = "" if description is None else as_text(description, "summary_description")
    return _native.encode_scalar(as_tag(tag), value, dtype, name, text)


def folder_name(name: str) -> str:
    """Checks the path of a child folder, which comes from a tag."""
    parts = os.fsencode(name).split(b"/")
    if "\0" in name or max(map(len, parts)) > _MAX_NAME_BYTES:
        raise ValueError(f"{name!r:.80} cannot be the name of a folder")
    return name


def hparams(values: object, metrics: Iterable[object], domains: object) -> list[bytes]:
    """The summaries of the experiment, of the session's start and of its end."""
    values = as_mapping(values, "hparam_dict")
    domains = as_mapping({} if domains is None else domains, "hparam_domain_discrete")
    choices = {}
    for name, domain in domains.items():
        if name not in values:
            raise TypeError(f"{name!r} has a domain, but is not in hparam_dict")
        choices[name] = [
            _setting(x) for x in as_list(domain, f"the domain of {name!r}")
        ]
        kinds = {type(choice) for choice in [*choices[name], _setting(values[name])]}
        if len(kinds) > 1:
            raise TypeError(f"the domain of {name!r} must have the type of its value")
    settings = [
        (as_text(name, "a hyperparameter's name"), _setting(value), choices.get(name))
        for name, value in values.items()
        if value is not None
    ]
    return _native.encode_hparams(settings, [as_tag(tag) for tag in metrics])


def _setting(value: Any) -> bool | float | str:
    """A log holds booleans, doubles and strings. Anything else becomes its text."""
    if isinstance(getattr(value, "shape", None), tuple) and hasattr(value, "tolist"):
        is_one = all(size == 1 for size in value.shape)
        value = as_item(value, "a value") if is_one else as_list(value, "a value")
    if isinstance(value, bool):
        return value
    # A larger integer, such as a seed, would lose digits.
    if isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53):
        return float(value)
    text = getattr(value, "__name__", value) if callable(value) else value
    text = text if isinstance(text, str) else str(text)
    return text.encode(errors="replace").decode()


def layout(categories: object) -> bytes:
    return _native.encode_layout(
        [
            (as_text(category, "a category"), _charts(charts))
            for category, charts in as_mapping(categories, "layout").items()
        ]
    )


def _charts(charts: object) -> list[tuple[str, bool, list[str]]]:
    found = []
    for title, chart in as_mapping(charts, "a category").items():
        if not isinstance(chart, list | tuple) or len(chart) < 2:
            raise ValueError(f"the chart {title!r} must be a type and a list of tags")
        tags = [as_text(tag, "a tag") for tag in as_list(chart[1], "tags")]
        is_margin = as_text(chart[0], "a chart's type") == "Margin"
        found.append((as_text(title, "a title"), is_margin, tags))
    return found
