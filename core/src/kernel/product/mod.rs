//! Matrix products.
//!
//! Float32 on x86-64 has a custom kernel, which reads the left operand in place, so a convolution
//! need not copy its patches. All other cases use `matrixmultiply`.

mod batched;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(super) use batched::matmul;

use crate::DType;
use crate::array::Number;

/// The maximum number of elements of an [`Indexed`] matrix that are copied at once.
const MAX_COPIED_ELEMENTS: usize = 1 << 18;

/// A row-major matrix, or the transpose of one.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    strides: [usize; 2],
}

/// A matrix whose element (i, j) is `values[rows[i] + columns[j]]`.
#[derive(Clone, Copy)]
pub(super) struct Indexed<'a, T> {
    pub values: &'a [T],
    pub rows: &'a [usize],
    pub columns: &'a [usize],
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

type Kernel<T> = fn(Indexed<T>, Matrix<T>, &mut [T]);

fn tuned_kernel<T: Number>() -> Option<Kernel<T>> {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = x86::kernel() {
        return (&kernel as &dyn std::any::Any).downcast_ref().copied();
    }
    None
}

/// Sets the row-major `product` to `a b`. No size is 0.
pub(super) fn multiply<T: Number>(a: Matrix<T>, b: Matrix<T>, product: &mut [T]) {
    let Some(kernel) = tuned_kernel() else { return multiply_portably(a, b, product) };
    let offsets = |count, stride: usize| (0..count).map(|index| index * stride).collect::<Vec<_>>();
    let (rows, columns) = (offsets(a.rows, a.strides[0]), offsets(a.columns, a.strides[1]));
    kernel(Indexed { values: a.values, rows: &rows, columns: &columns }, b, product);
}

/// Like [`multiply`].
pub(super) fn multiply_indexed<T: Number>(a: Indexed<T>, b: Matrix<T>, product: &mut [T]) {
    if let Some(kernel) = tuned_kernel() {
        return kernel(a, b, product);
    }
    let at_once = MAX_COPIED_ELEMENTS.div_ceil(a.columns.len());
    for (rows, product) in a.rows.chunks(at_once).zip(product.chunks_mut(at_once * b.columns)) {
        let mut copy = Vec::with_capacity(rows.len() * a.columns.len());
        rows.iter()
            .for_each(|row| copy.extend(a.columns.iter().map(|column| a.values[row + column])));
        multiply_portably(Matrix::new(&copy, rows.len(), a.columns.len()), b, product);
    }
}

fn multiply_portably<T: Number>(a: Matrix<T>, b: Matrix<T>, product: &mut [T]) {
    let (m, k, n) = (a.rows, a.columns, b.columns);
    assert!(k == b.rows && product.len() == m * n);
    let ([rsa, csa], [rsb, csb]) = (a.strides.map(|s| s as isize), b.strides.map(|s| s as isize));
    let (left, right, out, rsc) =
        (a.values.as_ptr(), b.values.as_ptr(), product.as_mut_ptr(), n as isize);
    macro_rules! gemm {
        ($gemm:path) => {
            // SAFETY: `T` is the routine's type, a `Matrix` holds every element that its strides
            // reach, and `product` is m by n and borrowed exclusively.
            unsafe {
                let (a, b) = (left.cast(), right.cast());
                $gemm(m, k, n, 1.0, a, rsa, csa, b, rsb, csb, 0.0, out.cast(), rsc, 1)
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
                *total = terms.fold(T::ZERO, T::plus);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No other test covers the kernels that this processor supports but would not select.
    #[test]
    fn every_kernel_is_exact_on_small_integers() {
        let portable: Kernel<f32> = |a, b, product| {
            multiply_portably(Matrix::new(a.values, a.rows.len(), a.columns.len()), b, product);
        };
        let kernels = [portable].into_iter();
        #[cfg(target_arch = "x86_64")]
        let kernels = kernels.chain(x86::kernels());
        for kernel in kernels {
            for [m, k, n] in [[1, 1, 1], [7, 1030, 9], [13, 300, 31], [19, 140, 97]] {
                let numbers =
                    |len: usize| (0..len).map(|i| (i * i % 7) as f32 - 2.0).collect::<Vec<_>>();
                let (xs, ys) = (numbers(m * k), numbers(k * n));
                let (rows, columns) = (Vec::from_iter((0..m).map(|i| i * k)), Vec::from_iter(0..k));
                for b in [Matrix::new(&ys, k, n), Matrix::new(&ys, n, k).transposed()] {
                    let mut product = vec![f32::NAN; m * n];
                    kernel(
                        Indexed { values: &xs, rows: &rows, columns: &columns },
                        b,
                        &mut product,
                    );
                    let element =
                        |i: usize| (0..k).map(|j| xs[i / n * k + j] * b.at(j, i % n)).sum();
                    assert_eq!(product, (0..m * n).map(element).collect::<Vec<f32>>());
                }
            }
        }
    }
}
