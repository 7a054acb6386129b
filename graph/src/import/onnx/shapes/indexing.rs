//! Shapes of the operators that select or count elements.

use super::call::{Call, from_front};
use super::size::Size;

/// The sizes that a `Shape` gives.
pub(super) fn shape_part<'a>(call: &Call<'a>) -> Option<&'a [Size]> {
    let input = call.shape(0)?;
    let (start, length) =
        span(input.len() as i64, call.int("start", 0)?, call.int("end", i64::MAX)?, 1)?;
    input.get(start as usize..(start + length) as usize)
}

pub(super) fn gather(call: &Call<'_>) -> Option<Vec<Size>> {
    let input = call.shape(0)?;
    let axis = call.axis(0, input.len())?;
    Some([&input[..axis], call.shape(1)?, &input[axis + 1..]].concat())
}

pub(super) fn gather_nd(call: &Call<'_>) -> Option<Vec<Size>> {
    let (depth, outer) = call.shape(1)?.split_last()?;
    let taken = depth.number()?.checked_add(call.int("batch_dims", 0)?)?;
    Some([outer, call.shape(0)?.get(usize::try_from(taken).ok()?..)?].concat())
}

/// What a `Slice` takes along one axis.
pub(super) struct Cut {
    pub axis: usize,
    pub start: Size,
    pub end: Size,
    pub step: Size,
}

pub(super) fn cuts(call: &Call<'_>, rank: usize) -> Option<Vec<Cut>> {
    let (starts, ends, steps) =
        (call.list("starts", 1)?, call.list("ends", 2)?, call.list("steps", 4)?);
    let axes = call.axes(3, rank)?;
    let cut = |(at, &start): (usize, &Size)| {
        let axis = Some(axes.get(at).copied().unwrap_or(at)).filter(|&axis| axis < rank)?;
        Some(Cut {
            axis,
            start,
            end: *ends.get(at)?,
            step: steps.get(at).copied().unwrap_or(1.into()),
        })
    };
    starts.iter().enumerate().map(cut).collect()
}

/// The first index that a slice takes from `size` elements, and how many it takes.
pub(super) fn span(size: i64, start: i64, end: i64, step: i64) -> Option<(i64, i64)> {
    let absolute = |index: i64| if index < 0 { index + size } else { index };
    let (start, distance) = match step {
        0 => return None,
        _ if size == 0 => (0, 0),
        1.. => {
            let start = absolute(start).clamp(0, size);
            (start, absolute(end).clamp(0, size) - start)
        }
        _ => {
            let start = absolute(start).clamp(0, size - 1);
            (start, start - absolute(end).clamp(-1, size - 1))
        }
    };
    Some((start, (distance.max(0) as u64).div_ceil(step.unsigned_abs()) as i64))
}

pub(super) fn slice(call: &Call<'_>) -> Option<Vec<Size>> {
    /// Exporters write "to the end" as the largest number of 32 or 64 bits.
    const FAR: i64 = i32::MAX as i64;
    let input = call.shape(0)?;
    let Some(cuts) = cuts(call, input.len()) else { return Some(vec![Size::UNKNOWN; input.len()]) };
    let mut sizes = input.to_vec();
    for Cut { axis, start, end, step } in cuts {
        let size = input[axis];
        sizes[axis] = match [size, start, end, step].map(Size::number) {
            [Some(size), Some(start), Some(end), Some(step)] => {
                span(size, start, end, step)?.1.into()
            }
            [_, Some(0), Some(FAR..), Some(1)] => size,
            [_, Some(-1), Some(end), Some(-1)] if end <= -FAR => size,
            [_, Some(0), _, Some(1)] if end.is(size) => size,
            [_, Some(0), None, Some(1)] if end.is_size() => call.symbols().up_to(end),
            _ => Size::UNKNOWN,
        };
    }
    Some(sizes)
}

pub(super) fn range(call: &Call<'_>) -> Option<Vec<Size>> {
    let [start, limit, delta] = [0, 1, 2].map(|slot| call.scalar(slot));
    let length = match [start, limit, delta].map(Size::number) {
        [Some(start), Some(limit), Some(delta)] => {
            let distance = limit.checked_sub(start)?.checked_mul(delta.signum())?.max(0);
            (delta != 0).then(|| (distance as u64).div_ceil(delta.unsigned_abs()) as i64).into()
        }
        [Some(0), _, Some(1)] => limit,
        _ => Size::UNKNOWN,
    };
    Some(vec![length])
}

pub(super) fn top_k(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    let axis = call.axis(-1, sizes.len())?;
    sizes[axis] = if call.has(1) { call.scalar(1) } else { call.count("k").into() };
    Some(sizes)
}

pub(super) fn one_hot(call: &Call<'_>) -> Option<Vec<Size>> {
    let mut sizes = call.shape(0)?.to_vec();
    sizes.insert(from_front(call.int("axis", -1)?, sizes.len() + 1)?, call.scalar(1));
    Some(sizes)
}
