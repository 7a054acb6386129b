//! Shapes of element-wise ops, reductions and products.

use smallvec::{SmallVec, smallvec};

use super::Facts;
use crate::error::require;
use crate::op::Math;
use crate::shape::{Dim, axis_index, merge_dim, size_from};
use crate::{Error, Result, Shape};

pub(super) fn shape(op: Math, inputs: Facts) -> Result<Shape> {
    match op {
        Math::Unary(_) | Math::Not | Math::Cast { .. } => Ok(inputs.shape(0)),
        Math::Binary(_) | Math::Compare(_) | Math::Logical(_) => {
            inputs.shape(0).broadcast(&inputs.shape(1))
        }
        Math::AddN => inputs.common(0..inputs.count(), "the terms must have the same shape"),
        Math::Select { broadcast: true } => {
            inputs.shape(0).broadcast(&inputs.shape(1).broadcast(&inputs.shape(2))?)
        }
        Math::Select { broadcast: false } => select(inputs),
        Math::Reduce { keep_dims, .. } => reduce(inputs, keep_dims),
        Math::Cumsum { .. } => {
            let (shape, axis) = (inputs.shape(0), inputs.int(1, "the axis")?);
            axis.zip(shape.rank()).map(|(axis, rank)| axis_index(axis, rank)).transpose()?;
            Ok(shape)
        }
        Math::Extreme { .. } => {
            let axis = inputs.int(1, "the axis")?;
            let empty = axis.is_some_and(|axis| inputs.shape(0).dim(axis) == Some(0));
            require!(!empty, "the axis is empty in shape {}", inputs.shape(0));
            reduce(inputs, false)
        }
        Math::MatMul { transpose_a, transpose_b, batched } => {
            let (a, b) = (inputs.shape(0), inputs.shape(1));
            if !batched && [&a, &b].iter().any(|shape| shape.rank().is_some_and(|rank| rank != 2)) {
                return Err(Error::mismatch("a matrix product needs rank 2", &a, &b));
            }
            product(&a, &b, [transpose_a, transpose_b], batched)
        }
        Math::Range => {
            let len =
                match [inputs.int(0, "start")?, inputs.int(1, "limit")?, inputs.int(2, "delta")?] {
                    [Some(start), Some(limit), Some(delta)] => Some(range_len(
                        (i128::from(limit) - i128::from(start)) as f64 / delta as f64,
                    )?),
                    _ => None,
                };
            Ok(Shape::new([len]))
        }
    }
}

/// The length of a range, from (limit - start) / delta.
pub(crate) fn range_len(steps: f64) -> Result<usize> {
    require!(steps.is_finite(), "a range's bounds must be finite, and its delta must not be 0");
    require!(steps >= 0.0, "a range's delta must lead from its start to its limit");
    size_from(steps.ceil() as i64)
}

fn select(inputs: Facts) -> Result<Shape> {
    const RULE: &str =
        "the condition must be a scalar, pick rows, or have the shape of the choices";
    let (condition, shape) =
        (inputs.shape(0), inputs.common(1..3, "the choices must have the same shape")?);
    match (condition.dims(), shape.dims()) {
        (None | Some([]), _) | (Some([_]), None) => Ok(shape),
        (Some(&[rows]), Some(&[first, ..])) if merge_dim(rows, first).is_some() => Ok(shape),
        _ => condition.merge(&shape, RULE),
    }
}

/// For each axis of a tensor, whether `axes` names it.
pub(crate) fn reduced_axes(axes: &[i64], rank: usize) -> Result<SmallVec<[bool; 8]>> {
    let mut reduced = smallvec![false; rank];
    for &axis in axes {
        let seen = std::mem::replace(&mut reduced[axis_index(axis, rank)?], true);
        require!(!seen, "axis {axis} is named twice");
    }
    Ok(reduced)
}

fn reduce(inputs: Facts, keep_dims: bool) -> Result<Shape> {
    let (shape, axes) = (inputs.shape(0), inputs.shape(1));
    require!(
        axes.rank().is_none_or(|rank| rank <= 1),
        "the axes must be a list, but have shape {axes}"
    );
    let (Some(dims), Some(axes)) = (shape.dims(), inputs.known(1)) else {
        return Ok(Shape::of_rank(shape.rank().filter(|_| keep_dims)));
    };
    let dims = dims.iter().zip(reduced_axes(&axes, dims.len())?);
    Ok(Shape::new(dims.filter_map(
        |(&dim, reduced)| if reduced { keep_dims.then_some(Some(1)) } else { Some(dim) },
    )))
}

pub(super) fn product(a: &Shape, b: &Shape, transposed: [bool; 2], batched: bool) -> Result<Shape> {
    let split = |shape: &Shape, transposed: bool| -> Result<(Shape, Dim, Dim)> {
        Ok(match shape.with_rank_at_least(2, "a factor")? {
            Some([batch @ .., rows, columns]) => {
                let (rows, columns) = if transposed { (columns, rows) } else { (rows, columns) };
                (Shape::new(batch.iter().copied()), *rows, *columns)
            }
            _ => (Shape::of_rank((!batched).then_some(0)), None, None),
        })
    };
    let ((batch_a, rows, inner_a), (batch_b, inner_b, columns)) =
        (split(a, transposed[0])?, split(b, transposed[1])?);
    merge_dim(inner_a, inner_b)
        .ok_or_else(|| Error::mismatch("the inner sizes of a matrix product differ", a, b))?;
    let batch = batch_a
        .broadcast(&batch_b)
        .map_err(|_| Error::mismatch("cannot broadcast the batch axes", a, b))?;
    Ok(batch
        .dims()
        .map_or(Shape::UNKNOWN, |batch| Shape::new(batch.iter().copied().chain([rows, columns]))))
}
