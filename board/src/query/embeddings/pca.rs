//! The first two principal components, by the block Krylov method. Its cost is a few passes over the
//! vectors, however many dimensions they have.

use rayon::prelude::*;
use scopeboard_reader::Vectors;

use super::Point;
use super::matrix::{Matrix, add_scaled, dot, eigenpairs, noise};

/// How many directions each pass adds.
const BLOCK: usize = 8;
const MAX_DIRECTIONS: usize = 192;
/// The components are found when their residuals are this share of the first one's variance.
const TOLERANCE: f64 = 1e-5;
/// The rows are summed in this many parts, so that the result does not depend on the threads.
const PARTS: usize = 32;
/// How many numbers are centred at a time. They fit a core's cache.
const SLICE: usize = 1 << 15;

pub(super) struct Pca {
    pub points: Vec<Point>,
    /// The share of the variance that the two components hold.
    pub explained: f64,
}

/// The vectors, less their mean, and scaled so that no product overflows or vanishes.
struct Centred<'a> {
    vectors: &'a Vectors,
    mean: Vec<f32>,
    scale: f32,
}

impl<'a> Centred<'a> {
    fn new(vectors: &'a Vectors) -> Self {
        let (mut sums, mut largest) = (vec![0.0; vectors.dimensions], 0.0_f32);
        for row in vectors.numbers.chunks_exact(vectors.dimensions) {
            sums.iter_mut().zip(row).for_each(|(sum, &number)| *sum += f64::from(number));
            // The bits of floats without their signs are in order, and compare faster.
            let bits = row.iter().map(|number| number.abs().to_bits()).max();
            largest = largest.max(f32::from_bits(bits.unwrap_or(0)));
        }
        // A power of two rounds nothing.
        let scale = (-largest.log2().ceil().clamp(-120.0, 120.0)).exp2();
        let mean = sums.iter().map(|sum| (sum / vectors.count() as f64) as f32 * scale).collect();
        Self { vectors, mean, scale }
    }

    /// Gives `add` each slice of rows, with the state of the slice's part. Returns those in order.
    fn fold<T: Default + Send>(&self, add: impl Fn(&mut T, &[f32]) + Sync) -> Vec<T> {
        let Vectors { dimensions, ref numbers } = *self.vectors;
        let part = |part: &[f32]| {
            let (mut state, mut slice) = (T::default(), Vec::new());
            for rows in part.chunks((SLICE / dimensions).max(16) * dimensions) {
                slice.clear();
                for row in rows.chunks_exact(dimensions) {
                    slice.extend(
                        row.iter().zip(&self.mean).map(|(own, mean)| own * self.scale - mean),
                    );
                }
                add(&mut state, &slice);
            }
            state
        };
        numbers.par_chunks(self.vectors.count().div_ceil(PARTS) * dimensions).map(part).collect()
    }

    /// The scatter matrix times each of `directions`.
    fn scatter(&self, directions: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let (width, flat) = (self.vectors.dimensions, flatten(directions));
        let parts = self.fold(|(sums, scores, products): &mut (Vec<f64>, _, _), rows| {
            let rows = Matrix::from_rows(rows, width);
            rows.times(Matrix::from_rows(&flat, width).transposed(), scores);
            Matrix::from_rows(scores, directions.len()).transposed().times(rows, products);
            sums.resize(flat.len(), 0.0);
            sums.iter_mut().zip(&*products).for_each(|(sum, &product)| *sum += f64::from(product));
        });
        let mut total = vec![0.0; flat.len()];
        parts.iter().for_each(|(sums, ..)| add_scaled(&mut total, 1.0, sums));
        total.chunks_exact(width).map(Vec::from).collect()
    }
}

fn flatten(directions: &[Vec<f64>]) -> Vec<f32> {
    directions.iter().flatten().map(|&number| number as f32).collect()
}

/// Adds what is new in `direction` to an orthonormal basis, unless that is only rounding.
fn extend(basis: &mut Vec<Vec<f64>>, mut direction: Vec<f64>) {
    let length = dot(&direction, &direction).sqrt();
    // The second round removes what the first one's rounding left.
    for known in basis.iter().chain(&*basis) {
        let overlap = dot(&direction, known);
        add_scaled(&mut direction, -overlap, known);
    }
    let rest = dot(&direction, &direction).sqrt();
    if rest > 1e-6 * length {
        basis.push(direction.into_iter().map(|number| number / rest).collect());
    }
}

/// The two components, each with its sum of squares. With one dimension, there is one.
fn components(centred: &Centred<'_>) -> Vec<(f64, Vec<f64>)> {
    let width = centred.vectors.dimensions;
    let (mut basis, mut images) = (Vec::new(), Vec::<Vec<f64>>::new());
    (0..BLOCK)
        .for_each(|at| extend(&mut basis, (at * width..(at + 1) * width).map(noise).collect()));
    loop {
        let known = images.len();
        images.extend(centred.scatter(&basis[known..]));
        let entry = |a: usize, b: usize| dot(&basis[a.min(b)], &images[a.max(b)]);
        let row = |a| (0..basis.len()).map(|b| entry(a, b)).collect();
        let mut best = eigenpairs((0..basis.len()).map(row).collect());
        best.truncate(2);
        let combine = |all: &[Vec<f64>], weights: &[f64]| {
            let mut sum = vec![0.0; width];
            all.iter().zip(weights).for_each(|(one, &weight)| add_scaled(&mut sum, weight, one));
            sum
        };
        let is_found = best.iter().all(|(value, weights)| {
            let mut residual = combine(&images, weights);
            add_scaled(&mut residual, -value, &combine(&basis, weights));
            dot(&residual, &residual).sqrt() <= TOLERANCE * best[0].0
        });
        let found =
            best.iter().map(|(value, weights)| (*value, combine(&basis, weights))).collect();
        images[known..].iter().for_each(|image| extend(&mut basis, image.clone()));
        if is_found || basis.len() == images.len() || basis.len() > MAX_DIRECTIONS {
            return found;
        }
    }
}

impl Pca {
    pub fn new(vectors: &Vectors) -> Self {
        let (centred, width) = (Centred::new(vectors), vectors.dimensions);
        let (variances, mut axes): (Vec<f64>, Vec<_>) = components(&centred).into_iter().unzip();
        axes.resize(2, vec![0.0; width]);
        let axes = flatten(&axes);
        let parts = centred.fold(|(points, squares, scores): &mut (Vec<Point>, f64, _), rows| {
            Matrix::from_rows(rows, width)
                .times(Matrix::from_rows(&axes, width).transposed(), scores);
            points.extend(scores.as_chunks::<2>().0);
            *squares += rows.iter().map(|&number| f64::from(number).powi(2)).sum::<f64>();
        });
        let total: f64 = parts.iter().map(|(_, squares, _)| squares).sum();
        let mut points = Vec::from_iter(parts.into_iter().flat_map(|(points, ..)| points));
        // An axis points to its longer tail, which changes little from one step to the next.
        for axis in 0..2 {
            if points.iter().map(|point| f64::from(point[axis]).powi(3)).sum::<f64>() < 0.0 {
                points.iter_mut().for_each(|point| point[axis] = -point[axis]);
            }
        }
        let explained = if total > 0.0 { variances.iter().sum::<f64>() / total } else { 1.0 };
        Self { points, explained: explained.clamp(0.0, 1.0) }
    }
}
