//! One histogram: its buckets, and the quantiles that they imply.

use scopeboard_writer::proto::{HistogramProto, Payload};

use super::tensor::Tensor;
use super::{Error, read};
use crate::query::chart::towards;
use crate::store::{Located, Run};

/// In basis points: the extremes, and a normal curve's median, ±0.5σ, ±1σ and ±1.5σ.
pub const QUANTILES: [u16; 9] = [0, 668, 1587, 3085, 5000, 6915, 8413, 9332, 10000];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket {
    pub left: f64,
    pub right: f64,
    pub count: f64,
}

/// Buckets from left to right, as they were logged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram(pub Vec<Bucket>);

impl Histogram {
    /// This blocks.
    pub fn read(run: &Run, located: &Located) -> Result<Self, Error> {
        let tensor = match read(run, located)? {
            Payload::Histo(old) => return Self::from_limits(&old),
            payload => Tensor::new(payload, "a histogram, as numbers of shape [k, 3]")?,
        };
        let ([_, 3] | [0]) = tensor.shape[..] else { return Err(tensor.mismatch()) };
        let numbers = tensor.numbers()?;
        let rows = numbers.as_chunks().0.iter();
        Ok(Self(rows.map(|&[left, right, count]| Bucket { left, right, count }).collect()))
    }

    /// The old form has only right edges, of which the outer ones may be ±`f64::MAX`. So empty
    /// buckets at both ends go, and the lowest and highest value take the place of the outer edges.
    fn from_limits(old: &HistogramProto) -> Result<Self, Error> {
        let (limits, counts) = (&old.bucket_limit, &old.bucket);
        if limits.len() != counts.len() {
            let found = format!("{} edges for {} counts", limits.len(), counts.len());
            return Err(Error::Form { expected: "an edge for each count of a histogram", found });
        }
        let filled = |count: &f64| *count > 0.0;
        let Some((first, last)) =
            counts.iter().position(filled).zip(counts.iter().rposition(filled))
        else {
            return Ok(Self::default());
        };
        let bucket = |index: usize| Bucket {
            left: if index == first { old.min } else { limits[index - 1] },
            right: if index == last { old.max } else { limits[index] },
            count: counts[index],
        };
        Ok(Self((first..=last).map(bucket).collect()))
    }

    /// The buckets that hold something. One with an edge that is not finite shrinks to the other.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = Bucket> + Clone {
        self.0.iter().filter_map(|&Bucket { left, right, count }| {
            let edges = [left, right].into_iter().filter(|edge| edge.is_finite());
            let (left, right) = (edges.clone().reduce(f64::min)?, edges.reduce(f64::max)?);
            (count > 0.0 && count.is_finite()).then_some(Bucket { left, right, count })
        })
    }

    pub fn total(&self) -> f64 {
        self.filled().fold(0.0, |total, bucket| total + bucket.count)
    }

    /// Taking each bucket's values to lie at its middle.
    pub fn root_mean_square(&self) -> Option<f64> {
        let square = |bucket: Bucket| bucket.count * bucket.left.midpoint(bucket.right).powi(2);
        Some((self.filled().map(square).reduce(|a, b| a + b)? / self.total()).sqrt())
    }

    /// The value at each of [`QUANTILES`], or `None` if it is empty.
    pub fn quantiles(&self) -> Option<[f64; 9]> {
        let (highest, total) = (self.filled().next_back()?.right, self.total());
        let (mut buckets, mut below) = (self.filled().peekable(), 0.0);
        Some(QUANTILES.map(|points| {
            let rank = total * (f64::from(points) / 10000.0);
            while let Some(passed) = buckets.next_if(|bucket| below + bucket.count <= rank) {
                below += passed.count;
            }
            buckets.peek().map_or(highest, |bucket| {
                towards(bucket.left, bucket.right, (rank - below) / bucket.count)
            })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn old(min: f64, max: f64, limits: &[f64], counts: &[f64]) -> Result<Histogram, Error> {
        let (bucket_limit, bucket) = (limits.into(), counts.into());
        Histogram::from_limits(&HistogramProto { min, max, bucket_limit, bucket, ..<_>::default() })
    }

    #[test]
    fn the_old_form_gives_tensorboards_rows_and_quantiles() {
        let limits = [0.0, 1.0, 2.0, 3.0, f64::MAX];
        let histogram = old(0.5, 2.5, &limits, &[0.0, 1.0, 2.0, 1.0, 0.0]).unwrap();
        let rows: Vec<_> = histogram.0.iter().map(|row| [row.left, row.right, row.count]).collect();
        assert_eq!(rows, [[0.5, 1.0, 1.0], [1.0, 2.0, 2.0], [2.0, 2.5, 1.0]]);
        let expected = [0.5, 0.6336, 0.8174, 1.117, 1.5, 1.883, 2.1826, 2.3664, 2.5];
        for (found, expected) in histogram.quantiles().unwrap().into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
        }
    }

    #[test]
    fn an_empty_one_has_no_quantiles_and_a_ragged_one_is_an_error() {
        assert_eq!(old(0.0, 0.0, &[1.0], &[0.0]).unwrap().quantiles(), None);
        assert!(
            old(0.0, 1.0, &[1.0], &[1.0, 1.0]).unwrap_err().to_string().contains("1 edges for 2")
        );
    }

    #[test]
    fn an_infinite_extreme_does_not_spoil_the_rest() {
        let histogram = old(0.0, f64::INFINITY, &[1.0, f64::MAX], &[9.0, 1.0]).unwrap();
        assert_eq!(histogram.quantiles().unwrap()[8], 1.0);
    }
}
