//! Reductions. Sums are taken pairwise, so that rounding errors grow slowly.

use std::array::from_fn;

use super::elementwise::map_in_place;
use super::{Call, Threads, vectorised};
use crate::array::Number;
use crate::op::Reduce;
use crate::shape::axis_index;
use crate::{Array, Result};

/// A long list is folded in this many independent lanes, which vectorises.
const LANES: usize = 32;
/// More rows than this are split into halves, which are reduced separately.
const MAX_SEQUENTIAL_ROWS: usize = 128;

/// Reduces the first input along the marked axes, one group of adjacent axes at a time.
pub(super) fn reduce<T: Number>(kind: Reduce, reduced: &[bool], call: &mut Call) -> Result<Array> {
    let (mut array, sizes) = (call.inputs[0].clone(), call.inputs[0].shape());
    let (mut axis, mut inner, mut count) = (sizes.len(), 1, 1);
    for group in reduced.chunk_by(|a, b| a == b).rev() {
        axis -= group.len();
        let len: usize = sizes[axis..][..group.len()].iter().product();
        if !group[0] {
            inner *= len;
        } else if len != 1 {
            let mut output =
                call.workspace.array(T::DTYPE, &[sizes[..axis].iter().product(), inner])?;
            fold_axis::<T>(
                kind,
                array.values(),
                [len, inner],
                output.values_mut(),
                &call.workspace.threads,
            );
            (array, count) = (output, count * len);
        }
    }
    if kind == Reduce::Mean && count != 1 && (count > 0 || T::DTYPE.is_float()) {
        map_in_place(array.values_mut(), |sum: T| sum.over(T::from_i64(count as i64)));
    }
    Ok(array.into_shape(&call.sizes()?))
}

/// Folds the middle axis of (outer, `len`, `inner`).
fn fold_axis<T: Number>(
    kind: Reduce,
    values: &[T],
    [len, inner]: [usize; 2],
    output: &mut [T],
    threads: &Threads,
) {
    let chunk = inner * (8192 / (len * inner).max(1)).max(1);
    threads.chunks(output, chunk, len, &|start, output: &mut [T]| {
        let values = &values[start * len..][..output.len() * len];
        match kind {
            Reduce::Sum | Reduce::Mean => {
                fold_blocks(values, inner, output, T::ZERO, T::plus, threads)
            }
            Reduce::Prod => fold_blocks(values, inner, output, T::ONE, T::times, threads),
            Reduce::Max => fold_blocks(values, inner, output, T::LOWEST, T::larger, threads),
            Reduce::Min => fold_blocks(values, inner, output, T::HIGHEST, T::smaller, threads),
        }
    });
}

fn fold_blocks<T: Number>(
    values: &[T],
    inner: usize,
    output: &mut [T],
    neutral: T,
    f: impl Fn(T, T) -> T + Copy + Sync,
    threads: &Threads,
) {
    output.fill(neutral);
    let block_len = values.len() / output.len() * inner;
    if inner > 1 {
        for (block, output) in values.chunks(block_len.max(1)).zip(output.chunks_mut(inner)) {
            fold_rows(block, output, neutral, f, threads);
        }
        return;
    }
    // Each step of a fold waits for the one before, so several lists take their steps in turn.
    const LISTS: usize = 8;
    let laned = block_len / LANES * LANES;
    for (lists, output) in values.chunks((LISTS * block_len).max(1)).zip(output.chunks_mut(LISTS)) {
        let mut totals = [neutral; LISTS];
        if laned > 0 {
            let mut lanes = [[neutral; LANES]; LISTS];
            for (list, lanes) in lists.chunks(block_len).zip(&mut lanes) {
                fold_rows(&list[..laned], lanes, neutral, f, threads);
            }
            totals = (0..LANES)
                .fold(totals, |totals, lane| from_fn(|list| f(totals[list], lanes[list][lane])));
        }
        for ((list, total), output) in lists.chunks(block_len).zip(totals).zip(output) {
            *output = list[laned..].iter().copied().fold(total, f);
        }
    }
}

/// Folds rows of the same length as `total` into `total`.
fn fold_rows<T: Number>(
    rows: &[T],
    total: &mut [T],
    neutral: T,
    f: impl Fn(T, T) -> T + Copy + Sync,
    threads: &Threads,
) {
    let count = rows.len() / total.len();
    if count > MAX_SEQUENTIAL_ROWS {
        let ((first, second), mut other) =
            (rows.split_at(count / 2 * total.len()), vec![neutral; total.len()]);
        let f = &f;
        threads.join(
            rows.len(),
            &mut || fold_rows(first, total, neutral, *f, threads),
            &mut || fold_rows(second, &mut other, neutral, *f, threads),
        );
        return fold_rows(&other, total, neutral, *f, threads);
    }
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_exact(total.len()) {
                for (total, &value) in total.iter_mut().zip(row) {
                    *total = f(*total, value);
                }
            }
        },
    );
}

pub(super) fn cumsum<T: Number>(call: &mut Call, exclusive: bool, reverse: bool) -> Result<Array> {
    let (mut output, input) = (call.output()?, &call.inputs[0]);
    let axis = axis_index(call.int(1), input.shape().len())?;
    let (len, inner): (_, usize) =
        (input.shape()[axis], input.shape()[axis + 1..].iter().product());
    call.workspace.threads.chunks(output.values_mut(), len * inner, 2, &|start, sums: &mut [T]| {
        let (values, mut totals) = (&input.values::<T>()[start..], vec![T::ZERO; inner]);
        for row in (0..len).map(|row| if reverse { len - 1 - row } else { row }) {
            for (place, total) in (row * inner..).zip(&mut totals) {
                let before = std::mem::replace(total, total.plus(values[place]));
                sums[place] = if exclusive { before } else { *total };
            }
        }
    });
    Ok(output)
}
