//! Describes each op that only copies elements as strided views, for any device.

use std::iter;

use smallvec::{SmallVec, smallvec};

use super::view::{Axis, View};
use crate::op::{Layout, Masks};
use crate::shape::axis_index;
use crate::{Array, Result, Shape};

pub(crate) enum Moves {
    /// Each output is a view of this input.
    Read { input: usize, views: SmallVec<[View; 1]> },
    /// Each of these inputs fills a view of the output. Gaps between the views are zeros.
    Write { parts: SmallVec<[(usize, View); 1]>, has_gaps: bool },
}

impl Moves {
    /// `sizes` is the shape of the op's first output. Only the elements of integer inputs are read.
    pub(crate) fn of(op: &Layout, inputs: &[Array], sizes: &[usize]) -> Result<Option<Self>> {
        let (first, int) = (inputs[0].shape(), |input: usize| inputs[input].ints()[0]);
        let read = |input, view| Self::Read { input, views: smallvec![view] };
        let write = |input, view| Self::Write { parts: smallvec![(input, view)], has_gaps: true };
        Ok(Some(match op {
            Layout::Transpose => read(0, transposed(first, &inputs[1].ints())?),
            Layout::Slice => read(0, block(first, inputs[1].ints().iter(), sizes)),
            Layout::StridedSlice(masks) => read(0, strided(first, masks, inputs)?),
            Layout::Tile => read(0, tiled(first, &inputs[1].ints())),
            Layout::BroadcastTo => read(0, View::broadcast(first, sizes)),
            Layout::Fill => read(1, View::broadcast(inputs[1].shape(), sizes)),
            Layout::Split { count } => cut(inputs, 1, int(0), *count)?,
            Layout::Unpack { count, axis } => cut(inputs, 0, *axis, *count)?,
            Layout::StridedSliceGrad(masks) => write(4, strided(sizes, masks, inputs)?),
            Layout::Pad => write(0, block(sizes, inputs[1].ints().iter().step_by(2), first)),
            Layout::Concat => {
                let count = inputs.len() - 1;
                let axis = axis_index(int(count), sizes.len())?;
                join(inputs[..count].iter().map(|part| part.shape()[axis]), sizes, axis)
            }
            Layout::Pack { axis } => {
                join(iter::repeat_n(1, inputs.len()), sizes, axis_index(*axis, sizes.len())?)
            }
            _ => return Ok(None),
        }))
    }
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

fn transposed(sizes: &[usize], order: &[i64]) -> Result<View> {
    let whole = View::of(sizes);
    let axes = order.iter().map(|&axis| Ok(whole.axes[axis_index(axis, order.len())?]));
    Ok(View { offset: 0, axes: axes.collect::<Result<_>>()? })
}

fn tiled(sizes: &[usize], multiples: &[i64]) -> View {
    let repeat = |(&times, axis): (&i64, Axis)| [Axis { len: times as usize, stride: 0 }, axis];
    View { offset: 0, axes: iter::zip(multiples, View::of(sizes).axes).flat_map(repeat).collect() }
}

/// Puts parts of these lengths side by side along an axis of the output.
fn join(lengths: impl Iterator<Item = usize>, sizes: &[usize], axis: usize) -> Moves {
    let mut start = 0;
    let place = |len| {
        let mut view = View::of(sizes);
        view.narrow(axis, start, len, 1);
        start += len as isize;
        view
    };
    Moves::Write { parts: lengths.map(place).enumerate().collect(), has_gaps: false }
}

/// Splits an input into `count` equal parts along an axis.
fn cut(inputs: &[Array], input: usize, axis: i64, count: usize) -> Result<Moves> {
    let whole = inputs[input].shape();
    let axis = axis_index(axis, whole.len())?;
    let len = whole[axis] / count;
    let part = |index: usize| {
        let mut view = View::of(whole);
        view.narrow(axis, (index * len) as isize, len, 1);
        view
    };
    Ok(Moves::Read { input, views: (0..count).map(part).collect() })
}
