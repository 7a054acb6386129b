//! The linear algebra that projections need.

/// A matrix within a slice: its numbers, its rows and columns, and how far apart those lie.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    numbers: &'a [f32],
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<'a> Matrix<'a> {
    pub fn from_rows(numbers: &'a [f32], columns: usize) -> Self {
        Self { numbers, shape: [numbers.len() / columns, columns], strides: [columns as isize, 1] }
    }

    pub fn transposed(self) -> Self {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        Self { shape: [columns, rows], strides: [across, down], ..self }
    }

    /// Writes the product into `rows`.
    pub fn times(self, other: Self, rows: &mut Vec<f32>) {
        let ([height, inner], [other_inner, width]) = (self.shape, other.shape);
        assert_eq!(inner, other_inner, "the shapes of a product fit");
        rows.resize(height * width, 0.0);
        let (a, b) = (self.numbers.as_ptr(), other.numbers.as_ptr());
        let ([a_down, a_across], [b_down, b_across]) = (self.strides, other.strides);
        // SAFETY: a matrix's shape and strides stay within its slice, and `rows` has the product's size.
        unsafe {
            matrixmultiply::sgemm(
                height,
                inner,
                width,
                1.0,
                a,
                a_down,
                a_across,
                b,
                b_down,
                b_across,
                0.0,
                rows.as_mut_ptr(),
                width as isize,
                1,
            );
        }
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Adds a multiple of `other`.
pub(super) fn add_scaled(own: &mut [f64], factor: f64, other: &[f64]) {
    own.iter_mut().zip(other).for_each(|(own, other)| *own += factor * other);
}

/// The eigenvalues of a symmetric matrix from the largest, each with its vector, by Jacobi's method.
pub(super) fn eigenpairs(mut matrix: Vec<Vec<f64>>) -> Vec<(f64, Vec<f64>)> {
    const MAX_SWEEPS: usize = 30;
    let size = matrix.len();
    let unit = |row| Vec::from_iter((0..size).map(|column| f64::from(row == column)));
    let mut vectors = Vec::from_iter((0..size).map(unit));
    let negligible = 1e-9 * (0..size).map(|at| matrix[at][at].abs()).fold(0.0, f64::max);
    for _ in 0..MAX_SWEEPS {
        let mut has_rotated = false;
        for (p, q) in (0..size).flat_map(|p| (p + 1..size).map(move |q| (p, q))) {
            if matrix[p][q].abs() <= negligible {
                continue;
            }
            has_rotated = true;
            let (sin, cos) =
                (0.5 * (2.0 * matrix[p][q] / (matrix[p][p] - matrix[q][q])).atan()).sin_cos();
            let rotate = |a: f64, b: f64| (cos * a + sin * b, cos * b - sin * a);
            for rows in [&mut matrix, &mut vectors] {
                let (above, below) = rows.split_at_mut(q);
                above[p].iter_mut().zip(&mut below[0]).for_each(|(a, b)| (*a, *b) = rotate(*a, *b));
            }
            matrix.iter_mut().for_each(|row| (row[p], row[q]) = rotate(row[p], row[q]));
        }
        if !has_rotated {
            break;
        }
    }
    let mut pairs = Vec::from_iter((0..size).map(|at| matrix[at][at]).zip(vectors));
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs
}

/// A number from -1 to 1 that looks random, and depends only on `index`.
pub(super) fn noise(index: usize) -> f64 {
    xxhash_rust::xxh3::xxh3_64(&(index as u64).to_le_bytes()) as i64 as f64 / i64::MAX as f64
}
