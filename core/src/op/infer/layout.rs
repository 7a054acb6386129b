//! Shapes of the ops that rearrange values.

use std::iter;

use smallvec::smallvec;

use super::{Facts, Ints, Shapes, reduced_axes};
use crate::error::require;
use crate::op::{Layout, Masks};
use crate::shape::{Dim, Dims, axis_index, merge_dim, padded, size_from};
use crate::{Error, Result, Shape};

pub(super) fn shapes(op: &Layout, inputs: Facts) -> Result<Shapes> {
    let (first, count) = (inputs.shape(0), inputs.count());
    Ok(smallvec![match op {
        Layout::Shape { .. } | Layout::ShapeN { .. } => {
            return Ok((0..count).map(|input| Shape::new([inputs.shape(input).rank()])).collect());
        }
        Layout::Size { .. } | Layout::Rank => Shape::scalar(),
        Layout::Reshape => reshape(&first, inputs)?,
        Layout::ExpandDims => insert_axis(&first, inputs.int(1, "the axis")?, Some(1))?,
        Layout::Squeeze { axes } => squeeze(&first, axes)?,
        Layout::Transpose => transpose(&first, inputs)?,
        Layout::InvertPermutation => Shape::new(first.with_rank::<1>("the permutation")?),
        Layout::Concat => concat(inputs)?,
        Layout::ConcatOffset => {
            inputs.int(0, "the axis")?;
            let shape = inputs.common(1..count, "the shapes must have the same rank")?;
            return Ok(smallvec![Shape::new(shape.with_rank::<1>("a shape")?); count - 1]);
        }
        Layout::Split { count } => return Ok(smallvec![split(inputs, *count)?; *count]),
        Layout::Pack { axis } => {
            let shape = inputs.common(0..count, "stacked tensors must have the same shape")?;
            insert_axis(&shape, Some(*axis), Some(count))?
        }
        Layout::Unpack { count, axis } =>
            return Ok(smallvec![unpack(&first, *count, *axis)?; *count]),
        Layout::Slice => slice(&first, inputs)?,
        Layout::StridedSlice(masks) => strided_slice(&first, masks, inputs)?,
        Layout::StridedSliceGrad(masks) => {
            let shape = inputs.as_shape(0, "shape")?;
            strided_slice(&shape, masks, inputs)?
                .merge(&inputs.shape(4), "the gradient must fit the slice")?;
            shape
        }
        Layout::Pad => pad(&first, inputs)?,
        Layout::Tile => per_axis(&first, inputs.vector(1, "multiples")?, 1, |dim, times| {
            Ok(dim.zip(times[0].map(size_from).transpose()?).map(|(dim, times)| dim * times))
        })?,
        Layout::BroadcastTo => {
            let target = inputs.as_shape(1, "shape")?;
            let stretched = first.broadcast(&target)?;
            stretched
                .merge(&target, "")
                .map_err(|_| Error::mismatch("cannot broadcast", &first, &target))?
        }
        Layout::BroadcastGradientArgs => {
            inputs.as_shape(0, "s0")?.broadcast(&inputs.as_shape(1, "s1")?)?;
            return Ok(smallvec![Shape::new([None]); 2]);
        }
        Layout::Fill => {
            inputs.shape(1).with_rank::<0>("the value")?;
            inputs.as_shape(0, "the shape")?
        }
        Layout::ZerosLike => first,
    }])
}

/// The axes of a broadcast result to sum over, to get back to `shape`.
pub(crate) fn broadcast_axes(shape: &[i64], other: &[i64]) -> Vec<i64> {
    if shape == other {
        return Vec::new();
    }
    let sizes = iter::repeat_n(&1, other.len().saturating_sub(shape.len())).chain(shape);
    (0..).zip(sizes).filter_map(|(axis, &size)| (size == 1).then_some(axis)).collect()
}

fn reshape(shape: &Shape, inputs: Facts) -> Result<Shape> {
    let Some(wanted) = inputs.vector(1, "the shape")? else { return Ok(Shape::UNKNOWN) };
    require!(
        wanted.iter().filter(|&&size| size == Some(-1)).count() <= 1,
        "only one size may be -1"
    );
    let sizes =
        wanted.iter().map(|size| size.filter(|&size| size != -1).map(size_from).transpose());
    let target = Shape::new(sizes.collect::<Result<Dims>>()?);
    target.check_limits()?;
    let (Some(total), false) = (shape.elements(), wanted.contains(&None)) else {
        return Ok(target);
    };
    let dims = target.dims().unwrap_or_default();
    let given: usize = dims.iter().flatten().product();
    // If empty axes make the size of -1 ambiguous, TensorFlow infers it from the non-empty axes.
    let filled = |dims: &[Dim]| dims.iter().flatten().filter(|&&size| size > 0).product::<usize>();
    let free = total
        .checked_div(given)
        .unwrap_or_else(|| filled(shape.dims().unwrap_or_default()) / filled(dims));
    let result = Shape::new(dims.iter().map(|dim| dim.or(Some(free))));
    if result.elements() != Some(total) {
        return Err(Error::mismatch("a reshape must keep the number of elements", shape, &target));
    }
    Ok(result)
}

pub(super) fn insert_axis(shape: &Shape, axis: Option<i64>, size: Dim) -> Result<Shape> {
    let (Some(dims), Some(axis)) = (shape.dims(), axis) else {
        return Ok(Shape::of_rank(shape.rank().map(|rank| rank + 1)));
    };
    let mut dims = Dims::from_slice(dims);
    dims.insert(axis_index(axis, dims.len() + 1)?, size);
    Ok(Shape::new(dims))
}

fn squeeze(shape: &Shape, axes: &[i64]) -> Result<Shape> {
    let Some(dims) = shape.dims().filter(|dims| !axes.is_empty() || !dims.contains(&None)) else {
        return Ok(Shape::UNKNOWN);
    };
    let mut kept = Dims::new();
    for (&dim, named) in iter::zip(dims, reduced_axes(axes, dims.len())?) {
        require!(
            !named || dim.is_none_or(|size| size == 1),
            "cannot squeeze axes {axes:?} of shape {shape}"
        );
        if !(named || axes.is_empty() && dim == Some(1)) {
            kept.push(dim);
        }
    }
    Ok(Shape::new(kept))
}

fn transpose(shape: &Shape, inputs: Facts) -> Result<Shape> {
    let rank = inputs.vector(1, "the permutation")?.map(|order| order.len());
    let shape = shape.merge(&Shape::of_rank(rank), "the permutation must name every axis")?;
    let (Some(dims), Some(order)) = (shape.dims(), inputs.known(1)) else {
        return Ok(Shape::of_rank(shape.rank()));
    };
    reduced_axes(&order, dims.len())?;
    Ok(Shape::new(order.iter().map(|&axis| shape.dim(axis))))
}

fn concat(inputs: Facts) -> Result<Shape> {
    let count = inputs.count() - 1;
    let ranked = (0..count).map(|input| inputs.shape(input)).find(|shape| shape.rank().is_some());
    let first = ranked.unwrap_or(Shape::UNKNOWN);
    let (Some(dims), Some(axis)) = (first.dims(), inputs.int(count, "the axis")?) else {
        return Ok(Shape::of_rank(first.rank()));
    };
    let (axis, mut joined) = (axis_index(axis, dims.len())?, Dims::from_slice(dims));
    joined[axis] = Some(0);
    for part in (0..count).map(|input| inputs.shape(input)) {
        let mismatch = || {
            Error::mismatch("concatenated tensors may differ only along the axis", &first, &part)
        };
        let ranked = part.merge(&Shape::of_rank(first.rank()), "").map_err(|_| mismatch())?;
        for (position, (total, &dim)) in
            iter::zip(&mut joined, ranked.dims().unwrap_or_default()).enumerate()
        {
            *total = match position == axis {
                true => total.zip(dim).map(|(total, size)| total + size),
                false => merge_dim(*total, dim).ok_or_else(mismatch)?,
            };
        }
    }
    Ok(Shape::new(joined))
}

fn split(inputs: Facts, count: usize) -> Result<Shape> {
    require!(count > 0, "cannot split into 0 parts");
    let shape = inputs.shape(1);
    let (Some(dims), Some(axis)) = (shape.dims(), inputs.int(0, "the axis")?) else {
        return Ok(Shape::of_rank(shape.rank()));
    };
    let (axis, mut dims) = (axis_index(axis, dims.len())?, Dims::from_slice(dims));
    let even = dims[axis].is_none_or(|size| size % count == 0);
    require!(even, "axis {axis} of shape {shape} does not split into {count} equal parts");
    dims[axis] = dims[axis].map(|size| size / count);
    Ok(Shape::new(dims))
}

fn unpack(shape: &Shape, count: usize, axis: i64) -> Result<Shape> {
    let Some(mut dims) = shape.dims().map(Dims::from_slice) else { return Ok(Shape::UNKNOWN) };
    let size = dims.remove(axis_index(axis, dims.len())?);
    require!(
        size.is_none_or(|size| size == count),
        "axis {axis} of shape {shape} does not have size {count}"
    );
    Ok(Shape::new(dims))
}

/// Applies `rule` to each axis of `shape` and that axis's `width` parameters.
fn per_axis(
    shape: &Shape,
    numbers: Option<Ints>,
    width: usize,
    rule: impl Fn(Dim, &[Option<i64>]) -> Result<Dim>,
) -> Result<Shape> {
    let Some(numbers) = numbers else { return Ok(Shape::of_rank(shape.rank())) };
    let rank = numbers.len() / width;
    require!(
        shape.rank().is_none_or(|actual| actual == rank),
        "got {rank} entries for the axes of shape {shape}"
    );
    let shape = shape.merge(&Shape::of_rank(Some(rank)), "")?;
    let dims = iter::zip(padded(shape.dims().unwrap_or_default(), rank), numbers.chunks(width));
    Ok(Shape::new(dims.map(|(dim, numbers)| rule(dim, numbers)).collect::<Result<Dims>>()?))
}

fn slice(shape: &Shape, inputs: Facts) -> Result<Shape> {
    inputs.common(1..3, "begin and size must have the same length")?;
    let bounds = inputs.vector(1, "begin")?.zip(inputs.vector(2, "size")?);
    let pairs =
        bounds.map(|(begin, size)| iter::zip(begin, size).flat_map(<[_; 2]>::from).collect());
    per_axis(shape, pairs, 2, |dim, pair| {
        let begin = pair[0].map(size_from).transpose()?;
        let size = pair[1].filter(|&size| size != -1).map(size_from).transpose()?;
        let end = begin.unwrap_or(0) + size.unwrap_or(0);
        require!(
            dim.is_none_or(|dim| end <= dim),
            "a slice up to {end} is out of bounds for shape {shape}"
        );
        Ok(if pair[1] == Some(-1) { dim.zip(begin).map(|(dim, begin)| dim - begin) } else { size })
    })
}

fn pad(shape: &Shape, inputs: Facts) -> Result<Shape> {
    let paddings = inputs.shape(1).merge(&Shape::new([None, Some(2)]), "paddings must be pairs")?;
    per_axis(shape, inputs.ints(1).filter(|_| paddings.dim(0).is_some()), 2, |dim, pair| {
        let (before, after) =
            (pair[0].map(size_from).transpose()?, pair[1].map(size_from).transpose()?);
        Ok([before, dim, after].into_iter().sum())
    })
}

fn strided_slice(shape: &Shape, masks: &Masks, inputs: Facts) -> Result<Shape> {
    match (
        shape.dims(),
        inputs.vector(1, "begin")?,
        inputs.vector(2, "end")?,
        inputs.vector(3, "strides")?,
    ) {
        (Some(dims), Some(begin), Some(end), Some(steps)) => {
            Ok(Shape::new(masks.resolve(dims, [&begin, &end, &steps])?.1))
        }
        _ => Ok(Shape::UNKNOWN),
    }
}
