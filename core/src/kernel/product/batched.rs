//! The MatMul ops: batches of products, shared among threads.

use super::{Matrix, multiply};
use crate::array::Number;
use crate::kernel::math::combine;
use crate::kernel::view::{BLOCK, View};
use crate::kernel::{Call, Threads, Workspace};
use crate::op::Binary;
use crate::{Array, Result};

/// A long sum is taken in parts of at least this length, however many threads there are.
const MIN_PART: usize = 512;
const MAX_PARTS: usize = 8;
/// The columns in one task of a wide product. It is the widest kernel's tile.
const STRIP: usize = 64;

/// One operand of a batched product.
struct Factor<'a, T> {
    values: &'a [T],
    sizes: [usize; 2],
    transposed: bool,
    /// Which of the operand's matrices each matrix of the product uses.
    batches: View,
}

impl<'a, T: Number> Factor<'a, T> {
    fn new(array: &'a Array, transposed: bool, batch: &[usize]) -> Self {
        let (own_batch, &sizes) =
            array.shape().split_last_chunk().expect("a factor has rank 2 or more");
        Self {
            values: array.values(),
            sizes,
            transposed,
            batches: View::broadcast(own_batch, batch),
        }
    }

    fn matrix(&self, batch: usize) -> Matrix<'a, T> {
        let [rows, columns] = self.sizes;
        let matrix = Matrix::new(
            &self.values[self.batches.offset_at(batch) * rows * columns..],
            rows,
            columns,
        );
        if self.transposed { matrix.transposed() } else { matrix }
    }
}

pub(in crate::kernel) fn matmul<T: Number>(
    call: &mut Call,
    transposed: [bool; 2],
) -> Result<Array> {
    if call.inputs[0].len() == 0 {
        return call.zeros();
    }
    let (mut output, sizes) = (call.output()?, call.sizes()?);
    let (batch, &[rows, columns]) = sizes.split_last_chunk().expect("a product has rank 2 or more");
    let [a, b] =
        [0, 1].map(|input| Factor::<T>::new(&call.inputs[input], transposed[input], batch));
    let inner = a.matrix(0).columns;
    if transposed[0]
        && output.len() == rows * columns
        && inner >= rows.max(columns).max(2 * MIN_PART)
    {
        sum_in_parts(a.matrix(0), b.matrix(0), output.values_mut(), call.workspace)?;
        return Ok(output);
    }
    let is_wide = columns >= 2 * rows.max(STRIP) && columns.is_multiple_of(STRIP);
    if is_wide && output.len() == rows * columns && inner >= 4 * STRIP {
        multiply_in_strips(a.matrix(0), b.matrix(0), output.values_mut(), call.workspace)?;
        return Ok(output);
    }
    // A vector unit does many multiply-adds in the time of one copied element.
    let (threads, cost) = (&call.workspace.threads, inner.div_ceil(16));
    let parts = if output.len() * cost < 1 << 17 {
        1
    } else {
        threads.count().div_ceil(batch.iter().product())
    };
    threads.chunks(output.values_mut(), rows * columns, cost, &|start, product: &mut [T]| {
        let (a, b) = (a.matrix(start / product.len()), b.matrix(start / product.len()));
        multiply_by_rows(a, b, product, threads, parts);
    });
    Ok(output)
}

/// Divides the rows of `a b` among at most this many tasks.
fn multiply_by_rows<T: Number>(
    a: Matrix<T>,
    b: Matrix<T>,
    product: &mut [T],
    threads: &Threads,
    tasks: usize,
) {
    let (rows_each, cost) = (a.rows.div_ceil(tasks).next_multiple_of(6), a.columns.div_ceil(16));
    threads.chunks(product, rows_each * b.columns, cost, &|start, part: &mut [T]| {
        multiply(a.rows(start / b.columns, part.len() / b.columns), b, part);
    });
}

/// A weight's gradient is small, and sums over a long batch. If threads divided its rows, each would
/// read the whole batch, so they divide the batch.
fn sum_in_parts<T: Number>(
    a: Matrix<T>,
    b: Matrix<T>,
    product: &mut [T],
    workspace: &mut Workspace,
) -> Result<()> {
    let (inner, len) = (a.columns, product.len());
    let each = inner.div_ceil((inner / MIN_PART).min(MAX_PARTS));
    let mut parts = workspace.take::<T>(inner.div_ceil(each) * len)?;
    let (threads, cost) = (&workspace.threads, each.div_ceil(16));
    let tasks = threads.count().div_ceil(inner.div_ceil(each));
    threads.chunks(&mut parts, len, cost, &|start, part: &mut [T]| {
        let first = start / len * each;
        let count = each.min(inner - first);
        let (a, b) = (a.transposed().rows(first, count).transposed(), b.rows(first, count));
        multiply_by_rows(a, b, part, threads, tasks);
    });
    threads.chunks(product, BLOCK, parts.len() / len, &|start, sums: &mut [T]| {
        sums.copy_from_slice(&parts[start..][..sums.len()]);
        parts.chunks(len).skip(1).for_each(|part| combine(Binary::AddV2, sums, &part[start..]));
    });
    workspace.recycle(Array::from_parts(&[parts.len()], parts));
    Ok(())
}

/// A small batch meets a large weight. If threads divided the batch, each would read the whole
/// weight, so they divide its columns.
fn multiply_in_strips<T: Number>(
    a: Matrix<T>,
    b: Matrix<T>,
    product: &mut [T],
    workspace: &mut Workspace,
) -> Result<()> {
    let (mut strips, len) = (workspace.take::<T>(product.len())?, a.rows * STRIP);
    let (threads, cost) = (&workspace.threads, a.columns.div_ceil(16));
    let tasks = threads.count().div_ceil(b.columns / STRIP);
    threads.chunks(&mut strips, len, cost, &|start, strip: &mut [T]| {
        let b = b.transposed().rows(start / a.rows, STRIP).transposed();
        multiply_by_rows(a, b, strip, threads, tasks);
    });
    threads.chunks(product, b.columns, 1, &|start, row: &mut [T]| {
        for (part, strip) in row.chunks_mut(STRIP).zip(strips.chunks(len)) {
            part.copy_from_slice(&strip[start / b.columns * STRIP..][..STRIP]);
        }
    });
    workspace.recycle(Array::from_parts(&[strips.len()], strips));
    Ok(())
}
