"""TensorFlow's later names for the sparse ops."""

from ._core.sparse import SparseTensor
from ._ops.layout import sparse_tensor_dense_matmul as sparse_dense_matmul
from ._ops.layout import sparse_tensor_to_dense as to_dense
from ._ops.sources import sparse_placeholder as placeholder

__all__ = ["SparseTensor", "placeholder", "sparse_dense_matmul", "to_dense"]
