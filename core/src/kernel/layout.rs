//! Ops that describe or rearrange values.

use std::iter;

use smallvec::smallvec;

use super::view::{Axis, View, broadcast};
use super::{Call, Outputs};
use crate::error::require;
use crate::op::{Layout, Masks, broadcast_axes};
use crate::shape::axis_index;
use crate::{Array, Result, Shape};

pub(super) fn compute(op: &Layout, call: &mut Call) -> Result<Outputs> {
    let dtype = call.dtypes[0];
    let vector = |ints: &[i64]| Array::from_ints(dtype, &[ints.len()], ints);
    let count = |count: usize| Array::from_ints(dtype, &[], &[count as i64]);
    let first = &call.inputs[0];
    Ok(smallvec![match op {
        Layout::Shape { .. } | Layout::ShapeN { .. } => {
            let shape = |input: &Array| {
                vector(&input.shape().iter().map(|&size| size as i64).collect::<Vec<_>>())
            };
            return Ok(call.inputs.iter().map(shape).collect());
        }
        Layout::Size { .. } => count(first.len()),
        Layout::Rank => count(first.shape().len()),
        Layout::Reshape | Layout::ExpandDims | Layout::Squeeze { .. } =>
            first.reshaped(&call.sizes()?),
        Layout::Transpose => transpose(call)?,
        Layout::InvertPermutation => vector(&invert(&first.ints())?),
        Layout::Concat => {
            let axis = axis_index(call.int(call.inputs.len() - 1), first.shape().len())?;
            join(call, call.inputs.len() - 1, axis, |part| part.shape()[axis])?
        }
        Layout::ConcatOffset =>
            return Ok(concat_offsets(call)?.iter().map(|offset| vector(offset)).collect()),
        Layout::Split { count } => return cut(call, 1, call.int(0), *count),
        Layout::Pack { axis } =>
            join(call, call.inputs.len(), axis_index(*axis, first.shape().len() + 1)?, |_| 1)?,
        Layout::Unpack { count, axis } => return cut(call, 0, *axis, *count),
        Layout::Slice => {
            let sizes = call.sizes()?;
            block(first.shape(), call.inputs[1].ints().iter(), &sizes).gather(
                first,
                &sizes,
                call.workspace,
            )?
        }
        Layout::StridedSlice(masks) => {
            strided(first.shape(), masks, call.inputs)?.gather(
                first,
                &call.sizes()?,
                call.workspace,
            )?
        }
        Layout::StridedSliceGrad(masks) => {
            let mut output = call.zeros()?;
            strided(output.shape(), masks, call.inputs)?.scatter(&call.inputs[4], &mut output);
            output
        }
        Layout::Pad => {
            let (mut output, input) = (call.zeros()?, &call.inputs[0]);
            block(output.shape(), call.inputs[1].ints().iter().step_by(2), input.shape())
                .scatter(input, &mut output);
            output
        }
        Layout::Tile => tile(call)?,
        Layout::BroadcastTo => broadcast(first, &call.sizes()?, call.workspace)?,
        Layout::BroadcastGradientArgs => {
            let (a, b) = (first.ints(), call.inputs[1].ints());
            return Ok(smallvec![vector(&broadcast_axes(&a, &b)), vector(&broadcast_axes(&b, &a))]);
        }
        Layout::Fill => broadcast(&call.inputs[1], &call.sizes()?, call.workspace)?,
        Layout::ZerosLike => call.zeros()?,
    }])
}

/// The block of `sizes` at `begin`, in an array of shape `whole`.
fn block<'a>(whole: &[usize], begin: impl Iterator<Item = &'a i64>, sizes: &[usize]) -> View {
    let mut view = View::of(whole);
    for (axis, (&start, &len)) in begin.zip(sizes).enumerate() {
        view.narrow(axis, start as isize, len, 1);
    }
    view
}

/// The view that a StridedSlice with these inputs selects from an array of shape `whole`.
fn strided(whole: &[usize], masks: &Masks, inputs: &[Array]) -> Result<View> {
    let [begin, end, steps] =
        [1, 2, 3].map(|input| inputs[input].ints().iter().copied().map(Some).collect::<Vec<_>>());
    let (strides, _) =
        masks.resolve(Shape::from(whole).dims().unwrap_or_default(), [&begin, &end, &steps])?;
    let mut view = View::of(whole);
    for (axis, stride) in strides.iter().enumerate() {
        view.narrow(axis, stride.start as isize, stride.len.unwrap_or(0), stride.step as isize);
    }
    Ok(view)
}

fn transpose(call: &mut Call) -> Result<Array> {
    let (input, order) = (&call.inputs[0], call.inputs[1].ints());
    let whole = View::of(input.shape());
    let axes = order.iter().map(|&axis| Ok(whole.axes[axis_index(axis, order.len())?]));
    View { offset: 0, axes: axes.collect::<Result<_>>()? }.gather(
        input,
        &call.sizes()?,
        call.workspace,
    )
}

fn tile(call: &mut Call) -> Result<Array> {
    let (input, multiples) = (&call.inputs[0], call.inputs[1].ints());
    let repeat = |(&times, axis): (&i64, Axis)| [Axis { len: times as usize, stride: 0 }, axis];
    let axes = iter::zip(&*multiples, View::of(input.shape()).axes).flat_map(repeat).collect();
    View { offset: 0, axes }.gather(input, &call.sizes()?, call.workspace)
}

fn invert(permutation: &[i64]) -> Result<Vec<i64>> {
    let mut inverse = vec![-1; permutation.len()];
    for (position, &target) in (0..).zip(permutation) {
        let free = usize::try_from(target).is_ok_and(|target| inverse.get(target) == Some(&-1));
        require!(free, "not a permutation: {target} is repeated or out of range");
        inverse[target as usize] = position;
    }
    Ok(inverse)
}

/// Concatenates the first `count` inputs along an axis of the output.
fn join(
    call: &mut Call,
    count: usize,
    axis: usize,
    len: impl Fn(&Array) -> usize,
) -> Result<Array> {
    let (mut output, mut start) = (call.output()?, 0);
    for part in &call.inputs[..count] {
        let mut view = View::of(output.shape());
        view.narrow(axis, start, len(part), 1);
        view.scatter(part, &mut output);
        start += len(part) as isize;
    }
    Ok(output)
}

/// Splits an input into `count` equal parts along an axis.
fn cut(call: &mut Call, input: usize, axis: i64, count: usize) -> Result<Outputs> {
    let (whole, sizes) = (&call.inputs[input], call.sizes()?);
    let axis = axis_index(axis, whole.shape().len())?;
    let len = whole.shape()[axis] / count;
    let part = |index: usize| {
        let mut view = View::of(whole.shape());
        view.narrow(axis, (index * len) as isize, len, 1);
        view.gather(whole, &sizes, call.workspace)
    };
    (0..count).map(part).collect()
}

/// Where each part starts in the concatenation of parts with these shapes.
fn concat_offsets(call: &Call) -> Result<Vec<Vec<i64>>> {
    let mut next = vec![0; call.inputs[1].len()];
    let axis = axis_index(call.int(0), next.len())?;
    let advance = |shape: &Array| {
        let offset = next.clone();
        next[axis] += shape.ints()[axis];
        offset
    };
    Ok(call.inputs[1..].iter().map(advance).collect())
}
