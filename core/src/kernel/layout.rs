//! Ops that describe or rearrange values.

use smallvec::smallvec;

use super::moves::Moves;
use super::{Call, Outputs};
use crate::error::require;
use crate::op::{Layout, broadcast_axes};
use crate::shape::axis_index;
use crate::{Array, Result};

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
        Layout::InvertPermutation => vector(&invert(&first.ints())?),
        Layout::ConcatOffset =>
            return Ok(concat_offsets(call)?.iter().map(|offset| vector(offset)).collect()),
        Layout::BroadcastGradientArgs => {
            let (a, b) = (first.ints(), call.inputs[1].ints());
            return Ok(smallvec![vector(&broadcast_axes(&a, &b)), vector(&broadcast_axes(&b, &a))]);
        }
        Layout::ZerosLike => call.zeros()?,
        _ => return copy(op, call),
    }])
}

fn copy(op: &Layout, call: &mut Call) -> Result<Outputs> {
    let sizes = call.sizes()?;
    match Moves::of(op, call.inputs, &sizes)?.expect("the other ops only copy") {
        Moves::Read { input, views } => views
            .iter()
            .map(|view| view.gather(&call.inputs[input], &sizes, call.workspace))
            .collect(),
        Moves::Write { parts, has_gaps } => {
            let mut output = if has_gaps { call.zeros()? } else { call.output()? };
            parts.iter().for_each(|(input, view)| view.scatter(&call.inputs[*input], &mut output));
            Ok(smallvec![output])
        }
    }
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
