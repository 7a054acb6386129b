//! Histograms.

use std::iter;

use super::{finite_range, plain, scalar};
use crate::proto::{HistogramProto, Payload, SummaryValue};

const EVEN_BUCKETS: u32 = 32;
const EDGES_PER_OCTAVE: u32 = 3;
const OCTAVES: u32 = 32;

/// The histogram of the finite values, and the scalar `TAG/non_finite` if any value is not finite.
pub fn histogram(tag: &str, values: impl Iterator<Item = f64> + Clone) -> Vec<SummaryValue> {
    let (mut histogram, mut non_finite) = (HistogramProto::default(), 0_u64);
    let mut edges = Vec::new();
    if let Some((min, max)) = finite_range(values.clone()) {
        (histogram.min, histogram.max, edges) = (min, max, right_edges(min, max));
    }
    let mut counts = vec![0_u64; edges.len()];
    for x in values {
        if x.is_finite() && !edges.is_empty() {
            counts[edges[..edges.len() - 1].partition_point(|&edge| edge <= x)] += 1;
            histogram.sum += x;
            histogram.sum_squares += x * x;
        } else {
            non_finite += 1;
        }
    }
    for (edge, count) in iter::zip(edges, counts) {
        // Adjacent empty buckets are merged.
        if count == 0 && histogram.bucket.last() == Some(&0.0) {
            histogram.bucket.pop();
            histogram.bucket_limit.pop();
        }
        histogram.bucket.push(count as f64);
        histogram.bucket_limit.push(edge);
        histogram.num += count as f64;
    }
    let others = (non_finite > 0).then(|| scalar(&format!("{tag}/non_finite"), non_finite as f32));
    iter::once(plain(tag, Payload::Histo(histogram))).chain(others).collect()
}

/// Combines two sets of edges. Evenly spaced edges separate values that are close together and far
/// from zero. Logarithmically spaced edges separate most of the values when a few are huge.
fn right_edges(min: f64, max: f64) -> Vec<f64> {
    let shares = (1..EVEN_BUCKETS).map(|index| f64::from(index) / f64::from(EVEN_BUCKETS));
    let even = shares.map(|share| min * (1.0 - share) + max * share);
    let ratio = 0.5_f64.powf(1.0 / f64::from(EDGES_PER_OCTAVE));
    let sizes = iter::successors(Some(max.max(-min)), |size| Some(size * ratio));
    let crowded = sizes.take((EDGES_PER_OCTAVE * OCTAVES) as usize).flat_map(|size| [-size, size]);
    // Two edges that are very close would give a bucket of zero width in TensorBoard's float32.
    let even_width = (max - min) / f64::from(EVEN_BUCKETS);
    let is_below = |low: f64, high: f64| high - low > high.abs().min(even_width) / 100.0;
    let all = even.chain(crowded).chain([0.0]);
    let inner = all.filter(|&edge| is_below(min, edge) && is_below(edge, max));
    let mut edges: Vec<f64> = inner.chain([max]).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|later, kept| !is_below(*kept, *later));
    edges
}
