//! Python's slice notation, as StridedSlice encodes it.

use crate::Result;
use crate::error::{invalid, require};
use crate::shape::{Dim, Dims};

/// Bit i of each mask concerns entry i of `begin`, `end` and `strides`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Masks {
    pub begin: i64,
    pub end: i64,
    pub ellipsis: i64,
    pub new_axis: i64,
    pub shrink: i64,
}

/// The elements taken from one axis of the input. `start` is valid only if `len` is known.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub start: i64,
    pub step: i64,
    pub len: Dim,
}

impl Masks {
    pub(crate) const MAX_ENTRIES: usize = 32;

    /// The elements taken from each axis of `input`, and the shape of the result.
    pub(crate) fn resolve(
        &self,
        input: &[Dim],
        bounds: [&[Option<i64>]; 3],
    ) -> Result<(Vec<Stride>, Dims)> {
        let [begin, end, steps] = bounds;
        let count = steps.len();
        require!(
            begin.len() == count && end.len() == count,
            "begin, end and strides differ in length"
        );
        require!(count <= Self::MAX_ENTRIES, "a slice has at most {} entries", Self::MAX_ENTRIES);
        require!(self.ellipsis.count_ones() <= 1, "a slice has at most one ellipsis");
        let has = |mask: i64, entry: usize| mask >> entry & 1 == 1;
        let indexed =
            (0..count).filter(|&entry| !has(self.ellipsis | self.new_axis, entry)).count();
        let too_many = || invalid!("{indexed} indices are too many for rank {}", input.len());
        let skipped = input.len().checked_sub(indexed).ok_or_else(too_many)?;

        let (mut strides, mut output) = (Vec::new(), Dims::new());
        let whole = |&len: &Dim| Stride { start: 0, step: 1, len };
        for entry in 0..count {
            let rest = &input[strides.len()..];
            if has(self.ellipsis, entry) {
                strides.extend(rest[..skipped].iter().map(whole));
                output.extend_from_slice(&rest[..skipped]);
            } else if has(self.new_axis, entry) {
                output.push(Some(1));
            } else if has(self.shrink, entry) {
                strides.push(single(rest[0], begin[entry])?);
            } else {
                let bound = |mask, value: Option<i64>| {
                    if has(mask, entry) { Some(None) } else { value.map(Some) }
                };
                require!(steps[entry] != Some(0), "a slice's step must not be 0");
                let stride = match (
                    rest[0],
                    bound(self.begin, begin[entry]),
                    bound(self.end, end[entry]),
                    steps[entry],
                ) {
                    (Some(size), Some(begin), Some(end), Some(step)) => {
                        range(size as i64, begin, end, step)
                    }
                    _ => whole(&None),
                };
                strides.push(stride);
                output.push(stride.len);
            }
        }
        let rest = &input[strides.len()..];
        strides.extend(rest.iter().map(whole));
        output.extend_from_slice(rest);
        Ok((strides, output))
    }
}

fn single(size: Dim, index: Option<i64>) -> Result<Stride> {
    let (Some(size), Some(index)) = (size, index) else {
        return Ok(Stride { start: 0, step: 1, len: None });
    };
    let start = if index < 0 { index + size as i64 } else { index };
    require!((0..size as i64).contains(&start), "index {index} is out of bounds for size {size}");
    Ok(Stride { start, step: 1, len: Some(1) })
}

fn range(size: i64, begin: Option<i64>, end: Option<i64>, step: i64) -> Stride {
    let step = step.clamp(-size - 1, size + 1);
    let (first, past) = if step > 0 { (0, size) } else { (size - 1, -1) };
    let clamp = |index: i64| {
        (if index < 0 { index + size } else { index }).clamp(first.min(past), first.max(past))
    };
    let (start, end) = (begin.map_or(first, clamp), end.map_or(past, clamp));
    let distance = ((end - start) * step.signum()).max(0) as usize;
    Stride { start, step, len: Some(distance.div_ceil(step.unsigned_abs() as usize)) }
}
