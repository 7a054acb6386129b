//! Histograms with the buckets that PyTorch's writer gives.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyList;
use scopeboard_writer::proto::{HistogramProto, Payload};
use scopeboard_writer::summary::{plain, scalar};

use super::buckets::{self, Float, Moments};
use super::{invalid, summary_of};

const MAX_BUCKETS: usize = 1_000_000;

#[derive(FromPyObject)]
pub(super) enum Bins {
    Edges(Vec<f64>),
    /// That many buckets of equal width.
    Count(usize),
}

/// `values` is a list of floats, or a contiguous NumPy vector of `float32` or `float64`.
#[pyfunction]
pub(super) fn encode_histogram(
    tag: &str,
    values: &Bound<'_, PyAny>,
    bins: Bins,
    max_bins: Option<usize>,
) -> PyResult<Vec<u8>> {
    let py = values.py();
    // A list is tried first, since NumPy may not be installed.
    if values.is_instance_of::<PyList>() {
        let values: Vec<f64> = values.extract()?;
        py.detach(|| encode(tag, &values, bins, max_bins))
    } else if let Ok(array) = values.extract::<PyReadonlyArray1<f32>>() {
        let values = array.as_slice()?;
        py.detach(|| encode(tag, values, bins, max_bins))
    } else {
        let array: PyReadonlyArray1<f64> = values.extract()?;
        let values = array.as_slice()?;
        py.detach(|| encode(tag, values, bins, max_bins))
    }
}

#[pyfunction]
pub(super) fn encode_raw_histogram(
    tag: &str,
    moments: [f64; 5],
    bucket_limit: Vec<f64>,
    bucket: Vec<f64>,
) -> Vec<u8> {
    let [min, max, num, sum, sum_squares] = moments;
    let histogram = HistogramProto { min, max, num, sum, sum_squares, bucket_limit, bucket };
    summary_of([plain(tag, Payload::Histo(histogram))])
}

fn encode<T: Float>(
    tag: &str,
    values: &[T],
    bins: Bins,
    max_bins: Option<usize>,
) -> PyResult<Vec<u8>> {
    if values.is_empty() {
        return Err(invalid("a histogram needs at least one value"));
    }
    let Moments { count, min, max, sum, sum_squares } = Moments::of(values);
    let (min, max) = if count == 0 { (0.0, 0.0) } else { (min, max) };
    let edges = bins.edges(min, max)?;
    let counts = buckets::count(values, &edges);
    let (bucket_limit, bucket) = occupied(&edges, &counts, max_bins).into_iter().unzip();
    let num = count as f64;
    let histogram = HistogramProto { min, max, num, sum, sum_squares, bucket_limit, bucket };
    let non_finite = values.len() - count;
    let others = (non_finite > 0).then(|| scalar(&format!("{tag}/non_finite"), non_finite as f32));
    Ok(summary_of([plain(tag, Payload::Histo(histogram))].into_iter().chain(others)))
}

impl Bins {
    fn edges(self, min: f64, max: f64) -> PyResult<Vec<f64>> {
        match self {
            Self::Edges(edges) if edges.len() >= 2 && edges.is_sorted() => {
                // An infinite value belongs to no bucket.
                let limit = f64::MAX.next_down();
                Ok(edges.into_iter().map(|edge| edge.clamp(-limit, limit)).collect())
            }
            Self::Edges(_) => Err(invalid("bins must have two or more edges, in ascending order")),
            Self::Count(count @ 1..=MAX_BUCKETS) => {
                let (low, high) = if min == max { (min - 0.5, max + 0.5) } else { (min, max) };
                // Halving is exact, and keeps the subtraction from overflowing.
                let half_width = (high / 2.0 - low / 2.0) / count as f64;
                let edge = |index| ((index as f64 * half_width + low / 2.0) * 2.0).clamp(low, high);
                Ok((0..count).map(edge).chain([high]).collect())
            }
            Self::Count(count) => {
                Err(invalid(format!("a histogram has 1 to {MAX_BUCKETS} bins, not {count}")))
            }
        }
    }
}

/// The right edge and the count of each bucket, from the first that is occupied to the last. One
/// empty bucket before them gives the left edge.
fn occupied(edges: &[f64], counts: &[u64], max_bins: Option<usize>) -> Vec<(f64, f64)> {
    let merged = max_bins.map_or(1, |max_bins| (counts.len() / max_bins.max(1)).max(1));
    let bucket = |(edges, counts): (&[f64], &[u64])| {
        (edges[edges.len() - 1], counts.iter().sum::<u64>() as f64)
    };
    let buckets = edges[1..].chunks(merged).zip(counts.chunks(merged)).map(bucket);
    let all: Vec<_> = [(edges[0], 0.0)].into_iter().chain(buckets).collect();
    let is_occupied = |&(_, count): &(f64, f64)| count > 0.0;
    let span = all.iter().position(is_occupied).zip(all.iter().rposition(is_occupied));
    span.map_or(Vec::new(), |(first, last)| all[first - 1..=last].to_vec())
}
