//! The two kinds of smoothing, as `docs/curves.md` defines them.

use std::collections::VecDeque;

use scopeboard_reader::{Chunk, Point};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Sample;
use super::shortcut::Summarised;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Smoothing {
    #[default]
    None,
    /// An exponential moving average, with a weight from 0 to 1.
    Weight(f64),
    /// A moving average over this many steps, ending at each point.
    Window(u64),
}

impl Smoothing {
    pub fn is_off(self) -> bool {
        match self {
            Self::None => true,
            Self::Weight(weight) => weight <= 0.0,
            Self::Window(steps) => steps == 0,
        }
    }

    pub fn is_exponential(self) -> bool {
        matches!(self, Self::Weight(weight) if weight > 0.0)
    }
}

/// How a trace's exponential smoothing depends on the chart's other lines. All are distances in
/// steps. With these, the page can tell which traces a longer or shorter chart changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SmoothingBasis {
    /// The range of steps of the chart's longest line, which the trace was smoothed for.
    pub longest_range: f64,
    /// The range of steps of the trace's own longest line.
    pub own_range: f64,
    /// Any `longest_range` up to this gives the same values.
    pub same_up_to: f64,
}

impl SmoothingBasis {
    /// The basis of a trace that is made of two lines.
    pub fn merge(self, other: Self) -> Self {
        let own_range = self.own_range.max(other.own_range);
        Self { own_range, same_up_to: self.same_up_to.min(other.same_up_to), ..self }
    }
}

/// Receives the finite values of one line in order. Steps decrease only after a call to `restart`.
pub trait Smoother {
    fn restart(&mut self);
    fn next(&mut self, step: i64, value: f64) -> f64;

    /// Fills `out` with the points of a chunk of finite values, but for the first, which it has just
    /// been given. One loop decodes and smooths, since each waits for its last result.
    fn smooth_rest(&mut self, chunk: Chunk<'_>, out: &mut Vec<(Point, f64)>) {
        out.clear();
        chunk.points().skip(1).for_each(|it| out.push((it, self.next(it.step.0, it.value))));
    }

    /// Whether it can pass a chunk by its summary.
    fn can_skip(&self, _chunk: Summarised<'_>) -> bool {
        false
    }

    /// Passes the rest of a chunk whose first point it has just been given. Returns the last result.
    fn skip(&mut self, chunk: Summarised<'_>) -> f64 {
        chunk.values.last.1
    }

    /// Skips NaN and infinities.
    fn smooth(&mut self, samples: &mut [Sample]) {
        for sample in samples {
            if !sample.joined {
                self.restart();
            }
            if sample.raw.is_finite() {
                sample.smooth = self.next(sample.step.0, sample.raw);
            }
        }
    }
}

pub struct Unsmoothed;

impl Smoother for Unsmoothed {
    fn restart(&mut self) {}

    fn next(&mut self, _: i64, value: f64) -> f64 {
        value
    }

    fn can_skip(&self, _: Summarised<'_>) -> bool {
        true
    }

    fn smooth(&mut self, _: &mut [Sample]) {}
}

/// The decay across a chunk is expanded to its third power. Up to this exponent, what that leaves
/// out is below a millionth of the chunk's range of values.
const MAX_SKIPPED_DECAY: f64 = 0.125;
/// The chart's longest line is this many units long, as TensorBoard draws this many points of it.
const UNITS_PER_RANGE: f64 = 1000.0;

pub struct Exponential {
    weight: f64,
    log_weight: f64,
    /// The distance in steps over which earlier values decay by a factor of `weight`.
    unit: f64,
    last_step: i64,
    /// The last distance in steps between two points, and the decay factor for that distance.
    stride: u64,
    decay: f64,
    /// The smallest distance between two points, other than 0.
    min_stride: u64,
    /// The sum of the weights so far, and the weighted mean. Unlike a weighted sum, the mean
    /// cannot overflow, and stays exact for a constant.
    total_weight: f64,
    mean: f64,
}

impl Exponential {
    /// `longest_range` is the range of steps of the chart's longest line.
    pub fn new(weight: f64, longest_range: f64) -> Self {
        let weight = weight.clamp(0.0, 1.0);
        Self {
            weight,
            log_weight: weight.ln(),
            unit: longest_range / UNITS_PER_RANGE,
            last_step: 0,
            stride: 0,
            decay: weight,
            min_stride: u64::MAX,
            total_weight: 0.0,
            mean: 0.0,
        }
    }

    /// The chunk's length in units, and the exponent of the decay across it.
    fn across(&self, Summarised { chunk, .. }: Summarised<'_>) -> (f64, f64) {
        let units = chunk.max_step().0.abs_diff(chunk.min_step().0) as f64 / self.unit;
        (units, -self.log_weight * units)
    }

    /// The largest `longest_range` at which no two points so far are less than a unit apart.
    pub fn same_up_to(&self) -> f64 {
        self.min_stride as f64 * UNITS_PER_RANGE
    }
}

impl Smoother for Exponential {
    fn restart(&mut self) {
        (self.total_weight, self.mean) = (0.0, 0.0);
    }

    #[inline(always)]
    fn next(&mut self, step: i64, value: f64) -> f64 {
        let stride = step.abs_diff(self.last_step);
        // The first point has no point before it, so its distance means nothing.
        if stride != self.stride && self.total_weight > 0.0 {
            if stride > 0 {
                self.min_stride = self.min_stride.min(stride);
            }
            let exponent = if stride == 0 { 1.0 } else { (stride as f64 / self.unit).min(1.0) };
            (self.stride, self.decay) = (stride, self.weight.powf(exponent));
        }
        self.last_step = step;
        self.total_weight = self.decay * self.total_weight + 1.0;
        let fraction = 1.0 / self.total_weight;
        self.mean += value * fraction - self.mean * fraction;
        self.mean
    }

    fn can_skip(&self, chunk: Summarised<'_>) -> bool {
        let (units, exponent) = self.across(chunk);
        units <= 1.0 && exponent <= MAX_SKIPPED_DECAY
    }

    /// A point at the position `u` of the chunk ends with the weight `exp(a·(u - 1/2))`.
    fn skip(&mut self, chunk: Summarised<'_>) -> f64 {
        let (Summarised { values, .. }, (_, a)) = (chunk, self.across(chunk));
        let series = |moments: [f32; 3]| {
            let [first, second, third] = moments.map(f64::from);
            a * (first + a / 2.0 * (second + a / 3.0 * third))
        };
        let half = (-a / 2.0).exp();
        let weight = half * (chunk.chunk.count() as f64 + series(values.step_moments));
        let tilt = half * series(values.value_moments) / weight;
        let mean = values.mean + tilt * (values.max - values.min);
        // The first point is in the chunk's sums too, so it is taken out of the earlier ones.
        let earlier = self.total_weight - 1.0;
        let first = chunk.chunk.first().value;
        let earlier_mean =
            if earlier > 0.0 { lerp(self.mean, first, -1.0 / earlier) } else { mean };
        self.total_weight = earlier * half * half + weight;
        self.mean = lerp(earlier_mean, mean, weight / self.total_weight);
        self.last_step = chunk.chunk.max_step().0;
        self.min_stride = self.min_stride.min(values.min_stride.unsigned_abs().into());
        self.mean
    }
}

/// A moving average. Values that leave the window are never subtracted from a sum, since a huge
/// value would destroy the precision of the small values.
pub struct Window {
    steps: u64,
    /// The points in the window. Each of the first `old` entries holds, instead of its value, the
    /// mean of the values from that entry to the last old entry.
    points: VecDeque<(i64, f64)>,
    old: usize,
    new_mean: f64,
}

impl Window {
    pub fn new(steps: u64) -> Self {
        Self { steps: steps.max(1), points: VecDeque::new(), old: 0, new_mean: 0.0 }
    }

    fn drop_oldest(&mut self) {
        if self.old == 0 {
            let mut mean = 0.0;
            for ((_, value), count) in self.points.iter_mut().rev().zip(1u32..) {
                mean = lerp(mean, *value, 1.0 / f64::from(count));
                *value = mean;
            }
            (self.old, self.new_mean) = (self.points.len(), 0.0);
        }
        self.points.pop_front();
        self.old -= 1;
    }
}

impl Smoother for Window {
    fn restart(&mut self) {
        self.points.clear();
        (self.old, self.new_mean) = (0, 0.0);
    }

    #[inline(always)]
    fn next(&mut self, step: i64, value: f64) -> f64 {
        while self.points.front().is_some_and(|&(first, _)| step.abs_diff(first) >= self.steps) {
            self.drop_oldest();
        }
        self.points.push_back((step, value));
        let count = self.points.len();
        self.new_mean = lerp(self.new_mean, value, 1.0 / (count - self.old) as f64);
        lerp(self.new_mean, self.points[0].1, self.old as f64 / count as f64)
    }
}

/// Linear interpolation. The result is exact if `from` equals `to`, and cannot overflow.
#[inline]
pub fn lerp(from: f64, to: f64, fraction: f64) -> f64 {
    from + (to * fraction - from * fraction)
}
