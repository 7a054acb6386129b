"""Histograms. They use NumPy if it is installed."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from ... import _native
from ..arguments import as_float, as_int
from ..errors import wrong_type
from ..tensors import is_tensor, on_cpu


def histogram(tag: str, values: object, bins: Any, max_bins: object) -> bytes:
    flat = _flat(values, "values")
    limit = None if max_bins is None else as_int(max_bins, "max_bins", 1)
    if isinstance(bins, str):
        bins = _estimate_bins(flat, bins)
    elif isinstance(bins, list | tuple | range) or getattr(bins, "ndim", 0) > 0:
        bins = _floats(bins, "bins")
    elif hasattr(bins, "__index__"):
        bins = as_int(operator.index(bins), "bins", 1)
    else:
        raise wrong_type("bins", "a rule's name, a count or a list of edges", bins)
    return _native.encode_histogram(tag, flat, bins, limit)


def raw(tag: str, moments: Mapping[str, Any], limits: object, counts: object) -> bytes:
    edges, buckets = _floats(limits, "bucket_limits"), _floats(counts, "bucket_counts")
    if len(edges) != len(buckets):
        raise ValueError(f"{len(edges)} bucket_limits for {len(buckets)} bucket_counts")
    numbers = [as_float(value, name) for name, value in moments.items()]
    return _native.encode_raw_histogram(tag, numbers, edges, buckets)


def _estimate_bins(values: Any, rule: str) -> int:
    import numpy as np

    finite = values[np.isfinite(values)].astype(np.float64)
    try:
        return len(np.histogram_bin_edges(finite, rule)) - 1
    except MemoryError:
        raise ValueError(f"bins={rule!r} gives too many buckets") from None


def _floats(values: Any, name: str) -> list[float]:
    if type(values) is list and set(map(type, values)) == {float}:
        return values
    flat = _flat(values, name, order="C")
    return flat if isinstance(flat, list) else list(flat.tolist())


def _flat(values: Any, name: str, order: Any = "K") -> Any:
    """A vector of float32 or float64. The order `K` does not copy a transposed array."""
    try:
        from ..arrays import as_array, contiguous
    except ImportError:
        return _flat_list(values, name)
    array = as_array(values, name).ravel(order)
    fits_float32 = array.itemsize <= (4 if array.dtype.kind == "f" else 2)
    return contiguous(array, "float32" if fits_float32 else "float64")


def _flat_list(values: Any, name: str) -> list[float]:
    if is_tensor(values):
        values = on_cpu(values).reshape(-1).tolist()
    if isinstance(values, list | tuple | range):
        return [number for part in values for number in _flat_list(part, name)]
    return [as_float(values, name)]
