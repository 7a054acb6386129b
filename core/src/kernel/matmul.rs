//! Matrix products.

use super::Call;
use super::view::View;
use crate::array::Number;
use crate::{Array, DType, Result};

/// A row-major matrix, or the transpose of one.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    strides: [usize; 2],
}

impl<'a, T: Copy> Matrix<'a, T> {
    pub(super) fn new(values: &'a [T], rows: usize, columns: usize) -> Self {
        Self { values: &values[..rows * columns], rows, columns, strides: [columns, 1] }
    }

    pub(super) fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            strides: [self.strides[1], self.strides[0]],
            ..self
        }
    }

    fn rows(self, start: usize, count: usize) -> Self {
        assert!(start + count <= self.rows);
        Self { values: &self.values[start * self.strides[0]..], rows: count, ..self }
    }

    pub(super) fn at(&self, row: usize, column: usize) -> T {
        self.values[row * self.strides[0] + column * self.strides[1]]
    }
}

/// Sets the row-major `product` to `a b`, or adds that to it.
pub(super) fn multiply<T: Number>(a: Matrix<T>, b: Matrix<T>, product: &mut [T], accumulate: bool) {
    let (m, k, n) = (a.rows, a.columns, b.columns);
    assert!(k == b.rows && product.len() == m * n);
    let ([rsa, csa], [rsb, csb]) = (a.strides.map(|s| s as isize), b.strides.map(|s| s as isize));
    let (left, right, out) = (a.values.as_ptr(), b.values.as_ptr(), product.as_mut_ptr());
    macro_rules! gemm {
        ($gemm:path) => {
            // SAFETY: `T` is the routine's type, a `Matrix` holds every element that its strides
            // reach, and `product` is m by n and borrowed exclusively.
            unsafe {
                $gemm(
                    m,
                    k,
                    n,
                    1.0,
                    left.cast(),
                    rsa,
                    csa,
                    right.cast(),
                    rsb,
                    csb,
                    u8::from(accumulate).into(),
                    out.cast(),
                    n as isize,
                    1,
                )
            }
        };
    }
    match T::DTYPE {
        DType::F32 => gemm!(matrixmultiply::sgemm),
        DType::F64 => gemm!(matrixmultiply::dgemm),
        _ => {
            for (index, total) in product.iter_mut().enumerate() {
                let terms =
                    (0..k).map(|inner| a.at(index / n, inner).times(b.at(inner, index % n)));
                *total = terms.fold(if accumulate { *total } else { T::ZERO }, T::plus);
            }
        }
    }
}

/// One factor of a batched product.
struct Factor<'a, T> {
    values: &'a [T],
    sizes: [usize; 2],
    transposed: bool,
    /// Which of its matrices each matrix of the product uses.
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

pub(super) fn compute<T: Number>(call: &mut Call, transposed: [bool; 2]) -> Result<Array> {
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
    let rows_each = rows.div_ceil(parts).next_multiple_of(8);
    threads.chunks(output.values_mut(), rows * columns, cost, &|start, product: &mut [T]| {
        let (a, b) = (a.matrix(start / product.len()), b.matrix(start / product.len()));
        threads.chunks(product, rows_each * columns, cost, &|start, part: &mut [T]| {
            multiply(a.rows(start / columns, part.len() / columns), b, part, false);
        });
    });
    Ok(output)
}
