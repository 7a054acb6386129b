//! Propagates constant values through the ops that compute shapes, so that static shapes survive a
//! `reshape`.

use smallvec::smallvec;

use super::{Facts, Ints};
use crate::op::{Flow, Layout, Math, Op};

/// What is known of the elements of an integer output.
pub(super) fn of(op: &Op, inputs: Facts, output: usize) -> Option<Ints> {
    let number = |size: Option<usize>| size.map(|size| size as i64);
    let joined = |count: usize| {
        (0..count).map(|input| inputs.ints(input)).try_fold(Ints::new(), |mut all, ints| {
            all.extend(ints?);
            Some(all)
        })
    };
    match op {
        Op::Const { value } => Facts::Values(std::slice::from_ref(value)).ints(0),
        Op::Layout(Layout::Shape { .. } | Layout::ShapeN { .. }) => {
            Some(inputs.shape(output).dims()?.iter().copied().map(number).collect())
        }
        Op::Layout(Layout::Size { .. }) => Some(smallvec![number(inputs.shape(0).elements())]),
        Op::Layout(Layout::Rank) => Some(smallvec![number(inputs.shape(0).rank())]),
        Op::Layout(Layout::Pack { .. }) if inputs.shape(0).rank() == Some(0) => {
            joined(inputs.count())
        }
        Op::Layout(Layout::Concat) if inputs.shape(0).rank() == Some(1) => {
            joined(inputs.count() - 1)
        }
        Op::Layout(Layout::StridedSlice(masks)) if inputs.shape(0).rank() == Some(1) => {
            let [vector, begin, end, steps] = [0, 1, 2, 3].map(|input| inputs.ints(input));
            let vector = vector?;
            let stride = masks.resolve(&[Some(vector.len())], [&begin?, &end?, &steps?]).ok()?.0[0];
            Some(
                (0..stride.len? as i64)
                    .map(|i| vector[(stride.start + i * stride.step) as usize])
                    .collect(),
            )
        }
        Op::Math(Math::Cast { .. }) => {
            let fitting = |int: Option<i64>| int.filter(|&int| i32::try_from(int).is_ok());
            Some(inputs.ints(0)?.into_iter().map(fitting).collect())
        }
        Op::Layout(Layout::Reshape | Layout::ExpandDims | Layout::Squeeze { .. })
        | Op::Flow(Flow::Identity | Flow::Switch { .. } | Flow::Enter { constant: true, .. }) => {
            inputs.ints(0)
        }
        _ => None,
    }
}
