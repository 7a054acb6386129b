"""Sparse tensors, which are three dense tensors."""

from typing import Any, NamedTuple

from . import dtypes
from .build import convert_to_tensor, graph_of
from .tensor import _session


class SparseTensorValue(NamedTuple):
    """A fetched or fed `SparseTensor`."""

    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor:
    """Each of `values` is at the matching row of `indices`."""

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self.graph = graph_of(indices, values, dense_shape)
        with self.graph.as_default(), self.graph.name_scope("SparseTensor"):
            self.indices = convert_to_tensor(indices, dtypes.int64, "indices")
            self.values = convert_to_tensor(values, None, "values")
            self.dense_shape = convert_to_tensor(
                dense_shape, dtypes.int64, "dense_shape"
            )
        self.dtype = self.values.dtype
        self._parts = SparseTensorValue(self.indices, self.values, self.dense_shape)
        count, rank = self.values.shape, self.dense_shape.shape
        are_lists = count.is_compatible_with([None]) and rank.is_compatible_with([None])
        if not (
            are_lists and self.indices.shape.is_compatible_with([count[0], rank[0]])
        ):
            raise ValueError(
                f"Indices of shape {self.indices.shape} do not fit values of shape {count} and a dense_shape of shape {rank}."
            )

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return _session(session).run(self, feed_dict)

    def __repr__(self) -> str:
        return f"SparseTensor(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"
