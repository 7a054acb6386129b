//! The two kinds of smoothing, as `docs/curves.md` defines them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Sample;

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

/// The chart's longest line is this many units long, as TensorBoard draws this many points of it.
const UNITS_PER_RANGE: f64 = 1000.0;

pub struct Exponential {
    weight: f64,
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
            unit: longest_range / UNITS_PER_RANGE,
            last_step: 0,
            stride: 0,
            decay: weight,
            min_stride: u64::MAX,
            total_weight: 0.0,
            mean: 0.0,
        }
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
