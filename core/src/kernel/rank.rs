//! Finds the largest or smallest elements. Of equal elements, the first wins.

use std::cmp::Ordering;

use smallvec::smallvec;

use super::{Call, Outputs};
use crate::array::{Number, with_number};
use crate::op::Extreme;
use crate::shape::axis_index;
use crate::{Array, DType, Result};

pub(super) fn extreme(kind: Extreme, call: &mut Call) -> Result<Array> {
    let input = &call.inputs[0];
    let axis = axis_index(call.int(1), input.shape().len())?;
    let (len, inner) = (input.shape()[axis], input.shape()[axis + 1..].iter().product());
    let input = if input.dtype() == DType::Bool { input.cast(DType::I32)? } else { input.clone() };
    let mut places = call.workspace.take::<i64>(input.len() / len)?;
    with_number!(input.dtype(), T => first_extreme::<T>(kind, input.values(), [len, inner], &mut places));
    Array::from_parts(&call.sizes()?, places).cast(call.dtypes[0])
}

fn first_extreme<T: Number>(
    kind: Extreme,
    values: &[T],
    [len, inner]: [usize; 2],
    places: &mut [i64],
) {
    let (worst, better) = match kind {
        Extreme::ArgMax => (T::LOWEST, Some(Ordering::Greater)),
        Extreme::ArgMin => (T::HIGHEST, Some(Ordering::Less)),
    };
    for (index, place) in places.iter_mut().enumerate() {
        let line =
            values[index / inner * len * inner + index % inner..].iter().step_by(inner).take(len);
        let keep_better = |best: (i64, T), (place, &value): (i64, &T)| {
            if value.partial_cmp(&best.1) == better { (place, value) } else { best }
        };
        *place = (0..).zip(line).fold((0, worst), keep_better).0;
    }
}

/// NaN counts as the largest value, so that it is not hidden.
pub(super) fn top_k<T: Number>(call: &mut Call) -> Result<Outputs> {
    let (sizes, mut largest) = (call.sizes()?, call.output()?);
    let mut places = call.workspace.take::<i64>(largest.len())?;
    let (input, last) = (&call.inputs[0], sizes.len() - 1);
    let (values, len, count) = (input.values::<T>(), input.shape()[last], sizes[last]);
    call.workspace.threads.chunks(&mut places, count, 4 * len / count, &|start, places| {
        let row = &values[start / count * len..][..len];
        let is_nan = |place: usize| row[place].as_f64().is_nan();
        let descending = |&a: &usize, &b: &usize| {
            row[b].partial_cmp(&row[a]).unwrap_or_else(|| is_nan(b).cmp(&is_nan(a))).then(a.cmp(&b))
        };
        let mut order = Vec::from_iter(0..len);
        order.select_nth_unstable_by(count - 1, descending);
        order[..count].sort_unstable_by(descending);
        places.iter_mut().zip(order).for_each(|(place, chosen)| *place = chosen as i64);
    });
    for (index, (value, &place)) in largest.values_mut().iter_mut().zip(&places).enumerate() {
        *value = values[index / count * len + place as usize];
    }
    Ok(smallvec![largest, Array::from_parts(&sizes, places).cast(call.dtypes[1])?])
}
