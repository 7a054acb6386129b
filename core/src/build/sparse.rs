//! Sparse tensors.

use super::{failed, graph_of, node};
use crate::error::Result;
use crate::op::Lookup;
use crate::{ANY, Array, DType, Operand, Shape, Tensor};

/// A sparse tensor in coordinate (COO) format.
///
/// ```
/// use scopeboard_core::{Session, SparseTensor};
///
/// let sparse = SparseTensor::new([[0, 0], [1, 2]], [1, 2], [2, 3]);
/// assert_eq!(Session::new().run(sparse.to_dense(0))?, [[1, 0, 0], [0, 0, 2]]);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SparseTensor {
    /// The position of each value: int64, of shape (count, rank).
    pub indices: Tensor,
    /// The values, of shape (count).
    pub values: Tensor,
    /// The shape of the dense tensor: int64, of shape (rank).
    pub dense_shape: Tensor,
}

/// A fetched [`SparseTensor`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SparseArray {
    /// The position of each value.
    pub indices: Array,
    /// The values.
    pub values: Array,
    /// The shape of the dense tensor.
    pub dense_shape: Array,
}

impl SparseTensor {
    /// Puts each of `values` at the matching row of `indices`.
    #[track_caller]
    pub fn new(
        indices: impl Into<Operand>,
        values: impl Into<Operand>,
        dense_shape: impl Into<Operand>,
    ) -> Self {
        let (indices, values, dense_shape) = (indices.into(), values.into(), dense_shape.into());
        let graph = graph_of([&indices, &values, &dense_shape]);
        let _scope = graph.enter_composite("SparseTensor", std::panic::Location::caller());
        let mut sparse = Self {
            indices: indices.into_tensor("indices", Some(DType::I64)),
            values: values.into_tensor("values", None),
            dense_shape: dense_shape.into_tensor("dense_shape", Some(DType::I64)),
        };
        if let Err(error) = sparse.validate() {
            sparse.indices = failed(&graph, error);
        }
        sparse
    }

    fn validate(&self) -> Result<()> {
        for (argument, tensor) in [("indices", &self.indices), ("dense_shape", &self.dense_shape)] {
            let found = tensor.dtype()?;
            if found != DType::I64 {
                return Err(crate::ErrorKind::WrongDType {
                    argument,
                    found,
                    expected: "int64".into(),
                }
                .into());
            }
        }
        let [count] = self.values.shape()?.with_rank("the values")?;
        let [rank] = self.dense_shape.shape()?.with_rank("the dense shape")?;
        let expected = Shape::from([count, rank].map(|size| size.unwrap_or(ANY)));
        self.indices.shape()?.merge(&expected, "each value needs an index on each axis").map(drop)
    }

    /// The dense tensor, with `default` at all other positions. The indices must be distinct and
    /// sorted.
    #[track_caller]
    pub fn to_dense(&self, default: impl Into<Operand>) -> Tensor {
        node!(
            Lookup::SparseToDense { validate: true },
            &self.indices,
            &self.dense_shape,
            &self.values,
            default
        )
    }

    /// The product of this sparse matrix and a dense matrix.
    #[track_caller]
    pub fn matmul(&self, other: impl Into<Operand>) -> Tensor {
        self.matmul_transposed(other, [false, false])
    }

    /// The matrix product, with each operand transposed first if its flag is set.
    #[track_caller]
    pub fn matmul_transposed(&self, other: impl Into<Operand>, transposed: [bool; 2]) -> Tensor {
        let op = Lookup::SparseMatMul { transpose_a: transposed[0], transpose_b: transposed[1] };
        node!(op, &self.indices, &self.values, &self.dense_shape, other)
    }
}
