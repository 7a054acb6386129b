//! A tag's histograms over time, rebinned onto a shared grid whose range excludes outliers.

use scopeboard_reader::{Kind, MediaSeries, Number, Restarts, Run, WallTime};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::histogram::Histogram;
use super::sample_evenly;
use crate::query::chart::{Limits, lerp};

const MAX_STEPS: usize = 2000;
const MAX_BINS: usize = 200;
/// A histogram is an outlier if it extends beyond the typical range by more than this many times
/// the width of that range.
const OUTLIER_WIDTHS: f64 = 2.0;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct RidgesRequest {
    pub tag: String,
    /// The first and last step to show.
    pub limits: Limits,
    /// The lowest and highest value to show. An end that is not given fits the histograms.
    pub values: Limits,
    /// The maximum number of steps to read. If there are more, they are sampled evenly.
    pub most: usize,
    /// The number of bins. With 0, only quantiles are returned.
    pub bins: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct Ridges {
    /// How many histograms lie within the limits.
    pub total: usize,
    /// The ends of the grid, or `None` if every histogram is empty.
    pub range: Option<[f64; 2]>,
    pub ridges: Vec<Ridge>,
    /// The first read error. Histograms that could not be read are omitted.
    pub error: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Ridge {
    /// The step as a decimal string, so that JavaScript does not round it.
    pub step: String,
    pub time: WallTime,
    pub count: Number,
    /// `None` if the histogram is empty.
    pub quantiles: Option<[f64; 9]>,
    /// The fraction of the values in each bin. The first and last entries are the fractions to the
    /// left and right of the grid.
    pub shares: Vec<f32>,
}

impl Ridges {
    /// This reads files.
    pub fn new(run: &Run, request: &RidgesRequest, restarts: Restarts) -> Self {
        let [first, last] = request.limits;
        let steps = first.unwrap_or(f64::MIN)..=last.unwrap_or(f64::MAX);
        let all = MediaSeries::of(run, &Kind::Histograms, &request.tag, restarts).kept();
        let shown = all.filter(|located| steps.contains(&(located.item.step.0 as f64)));
        let total = shown.clone().count();
        let picked: Vec<_> =
            sample_evenly(shown, total, request.most.clamp(1, MAX_STEPS)).collect();
        let read = run.values().histograms(&picked, Histogram);
        let error = picked.iter().zip(&read).find_map(|(located, histogram)| {
            Some(format!("step {}: {}", located.item.step.0, histogram.as_ref().err()?))
        });

        let read =
            picked.iter().zip(read).filter_map(|(located, read)| Some((located, read.ok()?)));
        let read: Vec<_> = read
            .map(|(located, histogram)| (located.item, histogram.quantiles(), histogram))
            .collect();
        let extents = read.iter().filter_map(|(.., histogram)| histogram.extent_without_outliers());
        let range = range_without_outliers(extents).map(|fitted| within(fitted, request.values));
        let grid = range.filter(|_| request.bins > 0);
        let ridges = read.into_iter().map(|(item, quantiles, histogram)| Ridge {
            step: item.step.0.to_string(),
            time: item.wall_time,
            count: Number(histogram.total()),
            quantiles,
            shares: grid
                .map_or(Vec::new(), |ends| shares(&histogram, ends, request.bins.min(MAX_BINS))),
        });
        Self { total, range, ridges: ridges.collect(), error }
    }
}

/// The range that covers all extents except outliers. Outliers are measured against the typical
/// range, which excludes the most extreme tenth of the extents on each side.
fn range_without_outliers(extents: impl Iterator<Item = [f64; 2]>) -> Option<[f64; 2]> {
    let (mut lows, mut highs): (Vec<f64>, Vec<f64>) =
        extents.map(|[low, high]| (low, high)).unzip();
    lows.sort_by(f64::total_cmp);
    highs.sort_by(|a, b| b.total_cmp(a));
    let usual = if lows.len() > 2 { lows.len().div_ceil(10) } else { 0 };
    let (low, high) = (*lows.get(usual)?, highs[usual]);
    // If the typical range has zero width, there is no scale by which to identify outliers.
    let tolerance = if high > low { OUTLIER_WIDTHS * (high - low) } else { f64::INFINITY };
    let low = lows.into_iter().find(|&end| end >= low - tolerance)?;
    let high = highs.into_iter().find(|&end| end <= high + tolerance)?;
    if high > low {
        return Some([low, high]);
    }
    let margin = if low == 0.0 { 1.0 } else { (low.abs() / 10.0).max(f64::MIN_POSITIVE) };
    Some([(low - margin).max(f64::MIN), (low + margin).min(f64::MAX)])
}

/// The `fitted` range, with the ends that the user chose. It keeps its width if it would be empty.
fn within(fitted @ [low, high]: [f64; 2], limits: Limits) -> [f64; 2] {
    let range = match limits {
        [Some(from), None] if from >= high => [from, from + (high - low)],
        [None, Some(to)] if to <= low => [to - (high - low), to],
        [from, to] => [from.unwrap_or(low), to.unwrap_or(high)],
    };
    if range[0] < range[1] && range.iter().all(|end| end.is_finite()) { range } else { fitted }
}

/// Rebins a histogram, assuming that values are uniform within each bucket. A bucket of zero width
/// goes entirely into one bin.
fn shares(histogram: &Histogram, [low, high]: [f64; 2], bins: usize) -> Vec<f32> {
    let edges: Vec<f64> = (0..bins).map(|bin| lerp(low, high, bin as f64 / bins as f64)).collect();
    let edges = [&[f64::NEG_INFINITY], &edges[..], &[high, f64::INFINITY]].concat();
    let slot = |value: f64| match value == high {
        true => bins,
        false => edges.partition_point(|&edge| edge <= value) - 1,
    };
    let (mut shares, total) = (vec![0.0; bins + 2], histogram.total());
    for bucket in histogram.non_empty_buckets() {
        // Halved, so that the width between any two finite edges is finite.
        let width = |left: f64, right: f64| right / 2.0 - left / 2.0;
        let whole = width(bucket.left, bucket.right);
        if whole == 0.0 {
            shares[slot(bucket.left)] += bucket.count / total;
            continue;
        }
        for slot in slot(bucket.left)..=slot(bucket.right) {
            let part = width(bucket.left.max(edges[slot]), bucket.right.min(edges[slot + 1]));
            shares[slot] += bucket.count / total * (part / whole);
        }
    }
    shares.into_iter().map(|share| share as f32).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use scopeboard_reader::Bucket;

    #[test]
    fn one_outlier_is_left_out_and_steady_growth_is_not() {
        let outlier = [[-1.0, 1.0], [-1e6, 1e9], [-1.5, 1.2]];
        assert_eq!(range_without_outliers(outlier.into_iter()), Some([-1.5, 1.2]));
        let growing = (1..=100).map(|n| [-f64::from(n), f64::from(n * n)]);
        assert_eq!(range_without_outliers(growing), Some([-100.0, 10000.0]));
    }

    #[test]
    fn a_constant_lies_inside_its_range() {
        for value in [-100.0, 0.0, 1e-320, 3.0] {
            let [low, high] = range_without_outliers([[value; 2]; 5].into_iter()).unwrap();
            assert!(low < value && value < high, "{value}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..<_>::default() })]

        #[test]
        fn bin_shares_sum_to_one(
            buckets in prop::collection::vec((-1e3..1e3, prop_oneof![Just(0.0), 0.0..1e3], 0.1..1e6), 1..40),
            (low, width, bins) in (-1e3..1e3, 1e-6..1e3, 1usize..60),
        ) {
            let bucket = |(left, width, count): (f64, f64, f64)| Bucket { left, right: left + width, count };
            let histogram = Histogram(buckets.into_iter().map(bucket).collect());
            let shares = shares(&histogram, [low, low + width], bins);
            prop_assert!(shares.iter().all(|&share| share >= 0.0));
            prop_assert!((shares.iter().sum::<f32>() - 1.0).abs() < 1e-4);
        }
    }
}
