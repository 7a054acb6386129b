//! Shapes of the gather, scatter and sparse ops.

use smallvec::smallvec;

use super::layout::insert_axis;
use super::math::product;
use super::{Facts, Shapes};
use crate::error::require;
use crate::op::Lookup;
use crate::shape::{Dim, axis_index, merge_dim, size_from};
use crate::{Error, Result, Shape};

pub(super) fn shapes(op: Lookup, inputs: Facts) -> Result<Shapes> {
    let first = inputs.shape(0);
    Ok(smallvec![match op {
        Lookup::Gather => gathered(&first, &inputs.shape(1), inputs.int(2, "the axis")?)?,
        Lookup::OneHot { axis } => {
            inputs
                .common(2..4, "the on and off values must be scalars")?
                .with_rank::<0>("the on value")?;
            insert_axis(
                &first,
                Some(axis),
                inputs.int(1, "the depth")?.map(size_from).transpose()?,
            )?
        }
        Lookup::Unique { .. } => {
            return Ok(smallvec![
                Shape::new([None]),
                Shape::new(first.with_rank::<1>("the input")?)
            ]);
        }
        Lookup::SegmentSum => {
            let count = inputs.int(2, "the number of segments")?.map(size_from).transpose()?;
            rows(count, &first, &inputs.shape(1))?
        }
        Lookup::DynamicStitch => {
            let parts = inputs.count() / 2;
            (0..parts).try_fold(Shape::UNKNOWN, |all, part| {
                let shape = rows(None, &inputs.shape(parts + part), &inputs.shape(part))?;
                all.merge(&shape, "stitched rows must have the same shape")
            })?
        }
        Lookup::SparseToDense { .. } => sparse_to_dense(&first, inputs)?,
        Lookup::SparseMatMul { transpose_a, transpose_b } => {
            let [count] = inputs.shape(1).with_rank("the values")?;
            first.merge(&Shape::new([count, Some(2)]), "each value needs a row and a column")?;
            let (a, b) = (inputs.as_shape(2, "the dense shape")?, inputs.shape(3));
            let (a, b) =
                (a.with_rank::<2>("the sparse operand")?, b.with_rank::<2>("the dense operand")?);
            product(&Shape::new(a), &Shape::new(b), [transpose_a, transpose_b], false)?
        }
    }])
}

pub(super) fn gathered(table: &Shape, indices: &Shape, axis: Option<i64>) -> Result<Shape> {
    let (Some(dims), Some(indices), Some(axis)) =
        (table.with_rank_at_least(1, "the table")?, indices.dims(), axis)
    else {
        return Ok(Shape::UNKNOWN);
    };
    let axis = axis_index(axis, dims.len())?;
    Ok(Shape::new([&dims[..axis], indices, &dims[axis + 1..]].concat()))
}

/// The shape of `count` rows, each with the shape of the rows of `data` that `indices` selects.
fn rows(count: Dim, data: &Shape, indices: &Shape) -> Result<Shape> {
    let (Some(dims), Some(leading)) = (data.dims(), indices.dims()) else {
        return Ok(Shape::UNKNOWN);
    };
    if dims.len() < leading.len()
        || dims.iter().zip(leading).any(|(&a, &b)| merge_dim(a, b).is_none())
    {
        return Err(Error::mismatch(
            "the data's shape must start with that of the indices",
            data,
            indices,
        ));
    }
    Ok(Shape::new([&[count], &dims[leading.len()..]].concat()))
}

fn sparse_to_dense(indices: &Shape, inputs: Facts) -> Result<Shape> {
    let (shape, values) = (inputs.as_shape(1, "the dense shape")?, inputs.shape(2));
    inputs.shape(3).with_rank::<0>("the default value")?;
    let (count, rank) = match indices.dims() {
        None => (None, None),
        Some([]) => (Some(1), Some(1)),
        Some(&[count]) => (count, Some(1)),
        Some(_) => indices.with_rank("the indices")?.into(),
    };
    require!(
        merge_dim(rank, shape.rank()).is_some(),
        "indices of shape {indices} do not address shape {shape}"
    );
    if values.rank() != Some(0) {
        values.merge(&Shape::new([count]), "there must be one value for each index")?;
    }
    Ok(shape)
}
