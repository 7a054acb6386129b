//! The buckets of one histogram, and the quantiles estimated from them.

use scopeboard_reader::Bucket;

use crate::query::chart::lerp;

/// In basis points: the minimum, the maximum, and a normal distribution's median, ±0.5σ, ±1σ and
/// ±1.5σ.
pub const QUANTILES: [u16; 9] = [0, 668, 1587, 3085, 5000, 6915, 8413, 9332, 10000];

/// Values are outliers if they lie this many times the width of the middle 87% beyond it. For a normal
/// distribution, that is 10.5σ from the mean.
const OUTLIER_WIDTHS: f64 = 3.0;
/// If more than this share of the values lies that far out, and more than one value, they are a tail.
const MAX_OUTLIER_SHARE: f64 = 0.02;

/// Buckets from left to right, as they were logged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram(pub Vec<Bucket>);

impl Histogram {
    /// The buckets with a positive, finite count. A non-finite edge is replaced by the other edge.
    pub fn non_empty_buckets(&self) -> impl DoubleEndedIterator<Item = Bucket> + Clone {
        self.0.iter().filter_map(|&Bucket { left, right, count }| {
            let edges = [left, right].into_iter().filter(|edge| edge.is_finite());
            let (left, right) = (edges.clone().reduce(f64::min)?, edges.reduce(f64::max)?);
            (count > 0.0 && count.is_finite()).then_some(Bucket { left, right, count })
        })
    }

    pub fn total(&self) -> f64 {
        self.non_empty_buckets().fold(0.0, |total, bucket| total + bucket.count)
    }

    /// Assumes that each bucket's values lie at its midpoint.
    pub fn root_mean_square(&self) -> Option<f64> {
        let square = |bucket: Bucket| bucket.count * bucket.left.midpoint(bucket.right).powi(2);
        Some((self.non_empty_buckets().map(square).reduce(|a, b| a + b)? / self.total()).sqrt())
    }

    /// The value at each of [`QUANTILES`], or `None` if the histogram is empty.
    pub fn quantiles(&self) -> Option<[f64; 9]> {
        let (highest, total) = (self.non_empty_buckets().next_back()?.right, self.total());
        let (mut buckets, mut below) = (self.non_empty_buckets().peekable(), 0.0);
        Some(QUANTILES.map(|points| {
            let rank = total * (f64::from(points) / 10000.0);
            while let Some(passed) = buckets.next_if(|bucket| below + bucket.count <= rank) {
                below += passed.count;
            }
            buckets.peek().map_or(highest, |bucket| {
                lerp(bucket.left, bucket.right, (rank - below) / bucket.count)
            })
        }))
    }

    /// The lowest and highest value, without a few that lie far from the rest.
    pub fn extent_without_outliers(&self) -> Option<[f64; 2]> {
        let [min, low, .., high, max] = self.quantiles()?;
        let margin = OUTLIER_WIDTHS * (high - low);
        let is_near =
            |bucket: &Bucket| bucket.right >= low - margin && bucket.left <= high + margin;
        let near = self.non_empty_buckets().filter(is_near);
        let outliers = self.total() - near.clone().map(|bucket| bucket.count).sum::<f64>();
        if margin <= 0.0 || outliers > (MAX_OUTLIER_SHARE * self.total()).max(1.0) {
            return Some([min, max]);
        }
        let (left, right) = (near.clone().next()?.left, near.clone().next_back()?.right);
        Some([left.max(low - margin), right.min(high + margin)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn histogram(rows: &[[f64; 3]]) -> Histogram {
        Histogram(rows.iter().map(|&[left, right, count]| Bucket { left, right, count }).collect())
    }

    #[test]
    fn quantiles_match_tensorboard() {
        let histogram = histogram(&[[0.5, 1.0, 1.0], [1.0, 2.0, 2.0], [2.0, 2.5, 1.0]]);
        let expected = [0.5, 0.6336, 0.8174, 1.117, 1.5, 1.883, 2.1826, 2.3664, 2.5];
        for (found, expected) in histogram.quantiles().unwrap().into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
        }
    }

    #[test]
    fn a_far_value_is_an_outlier_but_a_heavy_tail_is_not() {
        let extent = |far: f64| {
            let rows = [[-1.0, 0.0, 50.0], [0.0, 1.0, 50.0], [1.0, 1e6, 0.0], [1e6, 2e6, far]];
            histogram(&rows).extent_without_outliers().unwrap()
        };
        assert_eq!([extent(1.0), extent(5.0)], [[-1.0, 1.0], [-1.0, 2e6]]);
        let mostly_zero = histogram(&[[0.0, 0.0, 990.0], [0.0, 3.0, 10.0]]);
        assert_eq!(mostly_zero.extent_without_outliers(), Some([0.0, 3.0]));
    }

    #[test]
    fn an_empty_histogram_has_no_quantiles() {
        assert_eq!(histogram(&[]).quantiles(), None);
        assert_eq!(histogram(&[[0.0, 1.0, 0.0]]).quantiles(), None);
    }

    #[test]
    fn an_infinite_edge_gives_finite_quantiles() {
        let histogram = histogram(&[[0.0, 1.0, 9.0], [1.0, f64::INFINITY, 1.0]]);
        assert_eq!(histogram.quantiles().unwrap()[8], 1.0);
    }
}
