//! Exact nearest neighbours: of one point for the user, and of every point for t-SNE.

use rayon::prelude::*;
use scopeboard_reader::Vectors;
use serde::Deserialize;
use ts_rs::TS;

use super::matrix::Matrix;

/// How many points are compared with how many others in one product.
const QUERIES: usize = 256;
const CANDIDATES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Distance {
    /// One less the cosine of the angle. A vector of zeros is 1 from every other.
    Cosine,
    Euclidean,
}

impl Distance {
    fn between(self, a: &[f32], b: &[f32]) -> f64 {
        let sum = |term: fn(f64, f64) -> f64| -> f64 {
            a.iter().zip(b).map(|(&a, &b)| term(a.into(), b.into())).sum()
        };
        if self == Self::Euclidean {
            return sum(|a, b| (a - b).powi(2)).sqrt();
        }
        let lengths = (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt();
        if lengths > 0.0 { (1.0 - sum(|a, b| a * b) / lengths).max(0.0) } else { 1.0 }
    }
}

/// The `count` other points that are nearest to `point`, with their distances, the nearest first.
pub fn nearest(
    vectors: &Vectors,
    point: usize,
    distance: Distance,
    count: usize,
) -> Vec<(usize, f64)> {
    let others = (0..vectors.count()).into_par_iter().filter(|&other| other != point);
    let measure = |other| (other, distance.between(vectors.row(point), vectors.row(other)));
    let mut all: Vec<_> = others.map(measure).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all.truncate(count);
    all
}

/// A copy in which `distance` has the order of the Euclidean one. It is centred and scaled, so that
/// distances can be taken from products of 32-bit floats.
fn prepared(vectors: &Vectors, distance: Distance) -> Vec<f32> {
    let rows = || vectors.numbers.chunks_exact(vectors.dimensions);
    let length = |row: &[f32]| row.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
    let longest = rows().map(length).fold(0.0, f64::max);
    let mut numbers = Vec::with_capacity(vectors.numbers.len());
    let mut sums = vec![0.0; vectors.dimensions];
    for row in rows() {
        let unit = if distance == Distance::Cosine { length(row) } else { longest };
        for (&number, sum) in row.iter().zip(&mut sums) {
            let scaled = f64::from(number) / unit.max(f64::MIN_POSITIVE);
            numbers.push(scaled as f32);
            *sum += scaled;
        }
    }
    for row in numbers.chunks_exact_mut(vectors.dimensions) {
        row.iter_mut()
            .zip(&sums)
            .for_each(|(own, sum)| *own -= (sum / vectors.count() as f64) as f32);
    }
    numbers
}

/// For each point, `count` others with a square of the distance, the nearest first. `goes_on` is
/// told how many more points are done, and the result is `None` if it says no.
pub(super) fn of_all(
    vectors: &Vectors,
    distance: Distance,
    count: usize,
    goes_on: impl Fn(usize) -> bool + Sync,
) -> Option<Vec<Vec<(f32, u32)>>> {
    let (width, numbers) = (vectors.dimensions, prepared(vectors, distance));
    let squares = Vec::from_iter(
        numbers.chunks_exact(width).map(|row| row.iter().map(|it| it * it).sum::<f32>()),
    );
    let order = |a: &(f32, u32), b: &(f32, u32)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    let search = |(block, queries): (usize, &[f32])| {
        let (queries, first, mut products) =
            (Matrix::from_rows(queries, width), block * QUERIES, Vec::new());
        let points = first..squares.len().min(first + QUERIES);
        // Each list is cut back when it has doubled. Its bound is the furthest that it then kept.
        let mut found = vec![(Vec::new(), f32::INFINITY); points.len()];
        for (candidates, start) in numbers.chunks(CANDIDATES * width).zip((0..).step_by(CANDIDATES))
        {
            goes_on(0).then_some(())?;
            queries.times(Matrix::from_rows(candidates, width).transposed(), &mut products);
            let rows = products.chunks_exact(candidates.len() / width);
            for ((point, (nearest, bound)), products) in points.clone().zip(&mut found).zip(rows) {
                for ((product, square), other) in
                    products.iter().zip(&squares[start..]).zip(start..)
                {
                    let rank = square - 2.0 * product;
                    if rank < *bound && other != point {
                        nearest.push((rank, other as u32));
                        if nearest.len() == 2 * count {
                            *bound = nearest.select_nth_unstable_by(count - 1, order).1.0;
                            nearest.truncate(count);
                        }
                    }
                }
            }
        }
        let finish = |(point, (mut nearest, _)): (usize, (Vec<_>, _))| {
            nearest.sort_unstable_by(order);
            let with_square =
                |&(rank, other): &(f32, u32)| ((rank + squares[point]).max(0.0), other);
            Vec::from_iter(nearest[..count].iter().map(with_square))
        };
        goes_on(points.len()).then(|| Vec::from_iter(points.zip(found).map(finish)))
    };
    let blocks: Option<Vec<_>> =
        numbers.par_chunks(QUERIES * width).enumerate().map(search).collect();
    Some(blocks?.into_iter().flatten().collect())
}
