//! The MatMul ops: batches of products, shared among threads.

use super::{Matrix, multiply};
use crate::array::Number;
use crate::kernel::Call;
use crate::kernel::view::View;
use crate::{Array, Result};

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
    // A vector unit does many multiply-adds in the time of one copied element.
    let (threads, cost) = (&call.workspace.threads, a.matrix(0).columns.div_ceil(16));
    let parts = if output.len() * cost < 1 << 17 {
        1
    } else {
        threads.count().div_ceil(batch.iter().product())
    };
    let rows_each = rows.div_ceil(parts).next_multiple_of(6);
    threads.chunks(output.values_mut(), rows * columns, cost, &|start, product: &mut [T]| {
        let (a, b) = (a.matrix(start / product.len()), b.matrix(start / product.len()));
        threads.chunks(product, rows_each * columns, cost, &|start, part: &mut [T]| {
            multiply(a.rows(start / columns, part.len() / columns), b, part);
        });
    });
    Ok(output)
}
