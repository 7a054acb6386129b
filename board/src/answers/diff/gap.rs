//! Finds where the main gap between two curves starts. An earlier gap that is much smaller or
//! shorter, as when one run learns a little faster, is passed over.

use crate::answers::statistics::{argmin, median, quantile, tail};

/// The gaps are averaged in about this many windows. The finest division that shows a gap is used.
const WINDOW_COUNTS: [usize; 3] = [50, 15, 6];
/// A gap counts if it lasts for this many windows.
const LASTING: usize = 3;
/// The main gap is the stretch that most exceeds this share of the largest lasting gap.
const MAIN_SHARE: f64 = 1.0 / 3.0;

pub struct Start {
    pub index: usize,
    /// Whether the gap opens at once, rather than by degrees.
    pub is_sudden: bool,
}

/// `pairs` holds the values of both curves at each step.
pub fn start(pairs: &[[f64; 2]]) -> Option<Start> {
    let gaps = Gaps::new(pairs);
    WINDOW_COUNTS.into_iter().find_map(|count| gaps.start(count))
}

struct Gaps {
    /// One curve minus the other. All are finite.
    values: Vec<f64>,
    /// The typical change from one value to the next.
    noise: f64,
    /// A gap that is too small to see on a chart.
    negligible: f64,
}

impl Gaps {
    fn new(pairs: &[[f64; 2]]) -> Self {
        let [(range_a, size_a), (range_b, size_b)] = [0, 1].map(|side| {
            let finite: Vec<_> =
                pairs.iter().map(|pair| pair[side]).filter(|value| value.is_finite()).collect();
            let range = quantile(&finite, 0.95) - quantile(&finite, 0.05);
            (range, range.max(median(&finite).abs()))
        });
        // Gaps are limited by the size of the calmer curve. Otherwise the main gap of a curve that
        // grows to 1e30 would be its last few points.
        let sizes = [size_a, size_b].into_iter().filter(|size| size.is_normal());
        let limit = sizes.reduce(f64::min).unwrap_or(1.0) / MAIN_SHARE;
        let mut last = 0.0;
        let gap = |&[a, b]: &[f64; 2]| {
            last = match (a.is_finite(), b.is_finite()) {
                (true, true) => (a - b).clamp(-limit, limit),
                (false, false) => 0.0,
                // NaN lies on no side, so it goes on in the direction that the gap had.
                _ if last != 0.0 => limit.copysign(last),
                _ => limit * if a.is_finite() { -1.0 } else { 1.0 },
            };
            last
        };
        let values: Vec<f64> = pairs.iter().map(gap).collect();
        let unlimited = values.windows(2).filter(|two| two.iter().all(|gap| gap.abs() < limit));
        let changes: Vec<_> = unlimited.map(|two| (two[1] - two[0]).abs()).collect();
        let noise = if changes.len() >= LASTING { median(&changes) } else { 0.0 };
        Self { values, noise, negligible: (range_a.min(range_b) / 100.0).max(0.0) }
    }

    fn start(&self, window_count: usize) -> Option<Start> {
        let length = (self.values.len() / window_count).max(1);
        let count = self.values.len() / length;
        let edge = |window: usize| window.min(count) * self.values.len() / count;
        let means: Vec<_> = (0..count).map(|i| mean(&self.values[edge(i)..edge(i + 1)])).collect();
        let noise = self.noise / (length as f64).sqrt();
        let significant = 3.0 * noise + self.negligible;

        // A gap that is open at the end would have lasted, so it counts for more than its length.
        let mut sizes: Vec<_> = means.iter().map(|mean| mean.abs()).collect();
        let last = *sizes.last()?;
        let at_end = if last > 5.0 * significant { last } else { lasting(tail(&means, LASTING)) };
        let peak = means.windows(LASTING).map(lasting).fold(at_end, f64::max);
        if peak <= significant {
            return None;
        }
        sizes.resize(count + count / 4, at_end);
        sizes.iter_mut().for_each(|size| *size = size.min(peak));
        let main = largest_excess_start(&sizes, significant.max(MAIN_SHARE * peak));

        // The gap starts before it is large: after the last window within the noise, or where it
        // bends away from a smaller gap.
        let sign = means.get(main)?.signum();
        let closed = means[..main].iter().rposition(|mean| mean * sign <= noise);
        let before = closed.max(bend(&sizes[..=main], significant));
        let first = before.map_or(0, |before| before + 1);

        // A jump may lie anywhere in the windows around the first.
        let from = first.saturating_sub(1);
        let low = if from > 0 { (sign * means[from - 1]).clamp(-peak, peak) } else { 0.0 };
        let high = sizes[first].max(sizes[(first + 1).min(count - 1)]);
        let around = &self.values[edge(from)..edge(first + 2)];
        let around: Vec<_> = around.iter().map(|gap| (sign * gap).min(peak) - low).collect();
        Some(match jump(&around, high - low).filter(|_| length > 1) {
            Some(at) => Start { index: edge(from) + at, is_sudden: high - low > peak / 2.0 },
            None => Start { index: edge(first), is_sudden: sizes[first] - low > peak / 2.0 },
        })
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().map(|value| value / values.len() as f64).sum()
}

/// The size that all of these gaps reach on one side of zero.
fn lasting(gaps: &[f64]) -> f64 {
    gaps.iter().map(|gap| gap * gaps[0].signum()).fold(f64::INFINITY, f64::min).max(0.0)
}

/// The start of the stretch in which `sizes` exceed `floor` by the most in sum.
fn largest_excess_start(sizes: &[f64], floor: f64) -> usize {
    let (mut best, mut start, mut sum) = ((0, 0.0), 0, 0.0);
    for (index, size) in sizes.iter().enumerate() {
        sum += size - floor;
        if sum <= 0.0 {
            (start, sum) = (index + 1, 0.0);
        } else if sum > best.1 {
            best = (start, sum);
        }
    }
    best.0
}

/// The index of the size that lies farthest below a straight rise from zero to the last size.
/// `None` if the rise is about straight.
fn bend(sizes: &[f64], significant: f64) -> Option<usize> {
    let (&top, before) = sizes.split_last()?;
    let line = |index: usize| top * (index + 1) as f64 / sizes.len() as f64;
    let heights: Vec<_> = before.iter().enumerate().map(|(i, size)| size - line(i)).collect();
    let lowest = argmin(&heights);
    (-heights.get(lowest)? > significant.max(top / 4.0)).then_some(lowest)
}

/// The index at which `values` jump from about zero to about `height`. `None` if they rise by
/// degrees.
fn jump(values: &[f64], height: f64) -> Option<usize> {
    let sums = values.iter().scan(0.0, |sum, value| {
        let before = *sum;
        *sum += value - height / 2.0;
        Some(before)
    });
    let at = argmin(&sums.collect::<Vec<_>>());
    (at > 0 && mean(&values[..at]) < height / 6.0).then_some(at)
}
