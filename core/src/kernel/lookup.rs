//! Gather, scatter and sparse ops.

use std::collections::HashMap;
use std::iter;

use smallvec::smallvec;

use super::math::combine;
use super::product::Matrix;
use super::view::{BLOCK, broadcast};
use super::{Call, Outputs};
use crate::array::{Number, Stored, with_any, with_number};
use crate::error::{invalid, require};
use crate::op::{Binary, Lookup};
use crate::shape::{axis_index, size_from};
use crate::{Array, DType, Result, Shape};

pub(super) fn compute(op: Lookup, call: &mut Call) -> Result<Outputs> {
    let dtype = call.dtypes[0];
    Ok(smallvec![match op {
        Lookup::Gather => with_any!(dtype, T => gather::<T>(call)?),
        Lookup::OneHot { axis } => one_hot(call, axis)?,
        Lookup::Unique { dtype } => return unique(&call.inputs[0], dtype),
        Lookup::SegmentSum => with_number!(dtype, T => segment_sum::<T>(call)?),
        Lookup::DynamicStitch => stitch(call)?,
        Lookup::SparseToDense { validate } => sparse_to_dense(call, validate)?,
        Lookup::SparseMatMul { transpose_a, transpose_b } => {
            with_number!(dtype, T => sparse_matmul::<T>(call, transpose_a, transpose_b)?)
        }
    }])
}

/// Checks that `index` is in `0..count`.
pub(crate) fn position(index: i64, count: usize) -> Result<usize> {
    let position = usize::try_from(index).ok().filter(|&position| position < count);
    position.ok_or_else(|| invalid!("index {index} is not in [0, {count})"))
}

pub(crate) fn positions(indices: &Array, count: usize) -> Result<Vec<usize>> {
    indices.ints().iter().map(|&index| position(index, count)).collect()
}

/// Copies row `from` of `source` to row `to` of `target`, for each pair. Rows have `len` elements.
fn copy_rows(
    source: &Array,
    target: &mut Array,
    len: usize,
    pairs: &mut dyn Iterator<Item = (usize, usize)>,
) {
    with_any!(source.dtype(), T => {
        let (source, target) = (source.values::<T>(), target.values_mut::<T>());
        for (from, to) in pairs {
            target[to * len..][..len].clone_from_slice(&source[from * len..][..len]);
        }
    });
}

fn gather<T: Stored>(call: &mut Call) -> Result<Array> {
    let (mut output, table) = (call.output()?, &call.inputs[0]);
    let axis = axis_index(call.int(2), table.shape().len())?;
    let (count, len): (_, usize) =
        (table.shape()[axis], table.shape()[axis + 1..].iter().product());
    let positions = positions(&call.inputs[1], count)?;
    call.workspace.threads.chunks(
        output.values_mut(),
        BLOCK.next_multiple_of(len),
        1,
        &|start, rows: &mut [T]| {
            for (row, target) in (start / len..).zip(rows.chunks_mut(len)) {
                let source = row / positions.len() * count + positions[row % positions.len()];
                target.clone_from_slice(&table.values()[source * len..][..len]);
            }
        },
    );
    Ok(output)
}

fn one_hot(call: &mut Call, axis: i64) -> Result<Array> {
    let sizes = call.sizes()?;
    let axis = axis_index(axis, sizes.len())?;
    let (depth, inner): (_, usize) = (sizes[axis], sizes[axis + 1..].iter().product());
    let (mut output, indices) =
        (broadcast(&call.inputs[3], &sizes, call.workspace)?, call.inputs[0].ints());
    let mut hot =
        indices.iter().enumerate().filter(|&(_, index)| (0..depth as i64).contains(index)).map(
            |(place, &index)| (0, (place / inner * depth + index as usize) * inner + place % inner),
        );
    copy_rows(&call.inputs[2], &mut output, 1, &mut hot);
    Ok(output)
}

fn unique(input: &Array, dtype: DType) -> Result<Outputs> {
    #[derive(PartialEq, Eq, Hash)]
    enum Key<'a> {
        Bits(u64),
        Text(&'a [u8]),
        /// A NaN is unequal to every value, so its key is its position.
        Place(usize),
    }
    let keys: Vec<Key> = match input.dtype() {
        DType::String => input.values::<Vec<u8>>().iter().map(|text| Key::Text(text)).collect(),
        DType::F32 | DType::F64 => {
            let key = |(place, &x): (usize, &f64)| {
                if x.is_nan() { Key::Place(place) } else { Key::Bits((x + 0.0).to_bits()) }
            };
            input.cast(DType::F64)?.values().iter().enumerate().map(key).collect()
        }
        _ => input.cast(DType::I64)?.ints().iter().map(|&n| Key::Bits(n as u64)).collect(),
    };
    let (mut numbers, mut firsts) = (HashMap::new(), Vec::new());
    let number = |(place, key)| {
        *numbers.entry(key).or_insert_with(|| {
            firsts.push(place);
            firsts.len() as i64 - 1
        })
    };
    let places: Vec<i64> = keys.into_iter().enumerate().map(number).collect();
    let mut values = Array::zeros(input.dtype(), &[firsts.len()])?;
    copy_rows(input, &mut values, 1, &mut firsts.into_iter().zip(0..));
    Ok(smallvec![values, Array::from_ints(dtype, input.shape(), &places)])
}

fn segment_sum<T: Number>(call: &mut Call) -> Result<Array> {
    let mut output = call.zeros()?;
    let count = output.shape()[0];
    let (len, sums) = (output.len() / count, output.values_mut::<T>());
    for (&segment, row) in iter::zip(&*call.inputs[1].ints(), call.inputs[0].values().chunks(len)) {
        if segment >= 0 {
            combine(Binary::AddV2, &mut sums[position(segment, count)? * len..][..len], row);
        }
    }
    Ok(output)
}

fn stitch(call: &mut Call) -> Result<Array> {
    let (indices, data) = call.inputs.split_at(call.inputs.len() / 2);
    let last = indices.iter().flat_map(|part| part.values::<i32>()).max();
    let row = &data[0].shape()[indices[0].shape().len()..];
    let sizes = [&[size_from(last.map_or(0, |&last| i64::from(last).max(0) + 1))?], row].concat();
    Shape::from(&sizes[..]).check_limits()?;
    let mut output = call.workspace.zeros(call.dtypes[0], &sizes)?;
    for (indices, data) in iter::zip(indices, data) {
        copy_rows(
            data,
            &mut output,
            row.iter().product(),
            &mut positions(indices, sizes[0])?.into_iter().enumerate(),
        );
    }
    Ok(output)
}

/// The row-major offset of each row of `indices` in an array of `sizes`.
fn sparse_offsets(indices: &Array, sizes: &[usize], in_order: bool) -> Result<Vec<usize>> {
    let (ints, count) = (indices.ints(), indices.shape().first().copied().unwrap_or(1));
    let mut places: Vec<usize> = Vec::new();
    for entry in 0..count {
        let index = &ints[entry * sizes.len()..][..sizes.len()];
        let place = iter::zip(index, sizes)
            .try_fold(0, |place, (&index, &size)| Some(place * size + position(index, size).ok()?));
        let place = place.ok_or_else(|| {
            invalid!(
                "indices[{entry}] = {index:?} is out of bounds for shape {}",
                Shape::from(sizes)
            )
        })?;
        if let Some(&previous) = places.last().filter(|_| in_order) {
            require!(previous != place, "indices[{entry}] = {index:?} is repeated");
            require!(previous < place, "indices[{entry}] = {index:?} is out of order");
        }
        places.push(place);
    }
    Ok(places)
}

fn sparse_to_dense(call: &mut Call, validate: bool) -> Result<Array> {
    let (sizes, values) = (call.sizes()?, &call.inputs[2]);
    let places = sparse_offsets(&call.inputs[0], &sizes, validate)?;
    let mut output = broadcast(&call.inputs[3], &sizes, call.workspace)?;
    copy_rows(values, &mut output, 1, &mut (0..values.len()).cycle().zip(places));
    Ok(output)
}

fn sparse_matmul<T: Number>(
    call: &mut Call,
    transpose_a: bool,
    transpose_b: bool,
) -> Result<Array> {
    let (mut output, dense) = (call.zeros()?, &call.inputs[3]);
    let sizes: Vec<usize> = call.inputs[2].ints().iter().map(|&size| size as usize).collect();
    let dense = Matrix::<T>::new(dense.values(), dense.shape()[0], dense.shape()[1]);
    let dense = if transpose_b { dense.transposed() } else { dense };
    let (columns, sums) = (output.shape()[1], output.values_mut::<T>());
    for (place, &value) in
        iter::zip(sparse_offsets(&call.inputs[0], &sizes, false)?, call.inputs[1].values::<T>())
    {
        let (row, inner) = (place / sizes[1], place % sizes[1]);
        let (row, inner) = if transpose_a { (inner, row) } else { (row, inner) };
        for (column, sum) in sums[row * columns..][..columns].iter_mut().enumerate() {
            *sum = sum.plus(value.times(dense.at(inner, column)));
        }
    }
    Ok(output)
}
