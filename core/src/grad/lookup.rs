//! Gradients of the gather, scatter and sparse ops.

use super::math::unbroadcast;
use super::{Backward, Gradients, as_i32, reshape_like, wanted};
use crate::build::node;
use crate::op::Lookup;
use crate::{DType, Operand, Result, Tensor, concat, constant_as, fill, range, s, stack};

pub(super) fn gradients(op: Lookup, node: &Backward) -> Result<Gradients> {
    let (inputs, g) = (&node.inputs, &node.gradient_of(0));
    Ok(match op {
        Lookup::Gather => wanted!(node; 0 => ungather(g, &inputs[0], &inputs[1], &inputs[2])),
        Lookup::OneHot { axis } => {
            let hot = inputs[0].one_hot_with(&inputs[1], true, false, axis);
            wanted!(node; 2 => hot.select(g, 0).sum(), 3 => hot.select(0, g).sum())
        }
        Lookup::SegmentSum => {
            // Negative segment ids select a leading row of zeros.
            let row_shape = concat([Operand::from([1]), g.dynamic_shape().at(s![1..]).into()], 0);
            let rows = concat([&fill(row_shape, constant_as(0, g.dtype()?)), g], 0);
            wanted!(node; 0 => rows.gather(inputs[1].maximum(-1) + 1, 0))
        }
        Lookup::DynamicStitch => node.each(|data| g.gather(&inputs[data - inputs.len() / 2], 0)),
        Lookup::SparseToDense { .. } => {
            let listed = g.reshape([-1]).gather(flat_offsets(&inputs[0], &inputs[1]), 0);
            wanted!(node; 2 => unbroadcast(listed.clone(), &inputs[2]), 3 => g.sum() - listed.sum())
        }
        Lookup::SparseMatMul { transpose_a, transpose_b } => {
            sparse_matmul(node, g, transpose_a, transpose_b)
        }
        Lookup::Unique { .. } => Vec::new(),
    })
}

fn ungather(g: &Tensor, table: &Tensor, indices: &Tensor, axis: &Tensor) -> Tensor {
    let shape = table.dynamic_shape();
    if axis.spec().and_then(|axis| axis.known_ints()) == Some(vec![0]) {
        // Optimizers recognise this pattern, and update only the rows in `indices`.
        return g.segment_sum(indices, shape.at(s![0]));
    }
    let axis = as_i32(axis).reshape([1]) % table.rank();
    let (outer, inner) = (shape.slice([0], &axis).prod(), shape.slice(&axis + 1, [-1]).prod());
    let by_index = g.reshape(stack([outer, indices.size(), inner], 0)).permute([1, 0, 2]);
    let summed = by_index.segment_sum(indices.reshape([-1]), shape.gather(axis.reshape(()), 0));
    reshape_like(summed.permute([1, 0, 2]), table)
}

/// The row-major offset of each sparse index in a tensor of `shape`.
fn flat_offsets(indices: &Tensor, shape: &Tensor) -> Tensor {
    let (indices, shape) = (indices.cast(DType::I64), shape.cast(DType::I64));
    let axes = range(0, shape.size(), 1);
    let strides = axes.expand_dims(1).less(&axes).select(&shape, 1).prod_along(1);
    (indices.reshape(stack([Operand::from(-1), shape.size().into()], 0)) * strides).sum_along(1)
}

fn sparse_matmul(node: &Backward, g: &Tensor, transpose_a: bool, transpose_b: bool) -> Gradients {
    let [indices, values, shape, dense] = &node.inputs[..] else {
        unreachable!("the op has four inputs")
    };
    let undo_transpose = |matrix: Tensor| if transpose_b { matrix.transpose() } else { matrix };
    let coordinate = |column: bool| indices.at(s![.., usize::from(column)]);
    let transposed = Lookup::SparseMatMul { transpose_a: !transpose_a, transpose_b: false };
    wanted!(node;
        1 => {
            let factors = undo_transpose(dense.clone()).gather(coordinate(!transpose_a), 0);
            (g.gather(coordinate(transpose_a), 0) * factors).sum_along(1)
        },
        3 => undo_transpose(node!(transposed, indices, values, shape, g)),
    )
}
