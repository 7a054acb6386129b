//! Measures how much better a curve ends than it began.

use super::{Curve, Unit};
use crate::answers::statistics::{mean, tail};

/// A curve's levels in its first and last fifth.
pub struct Course<'a> {
    pub curve: &'a Curve<'a>,
    pub start: f64,
    pub end: f64,
    /// The standard error of their difference, on the even scale.
    pub error: f64,
    pub noise: f64,
}

impl<'a> Course<'a> {
    pub fn of(curve: &'a Curve<'a>) -> Self {
        let (values, fifth) = (&curve.values, (curve.values.len() / 5).max(1));
        let noise = curve.noise(std::slice::from_ref(&(values.len() / 4..values.len()))).0;
        let (mut start, end) = (mean(&values[..fifth]), mean(tail(values, fifth)));
        // It may have learnt all in its first few steps. A first reward is too much a matter of luck.
        if !curve.is_reward() {
            let first = curve.value_of(curve.first());
            let scale = if curve.unit == Unit::Positive { first } else { 1.0 };
            let luck = 3.0 * noise * scale * (curve.count() as f64 / values.len() as f64).sqrt();
            start = start.max(first - luck);
        }
        Self { curve, start, end, error: noise * (2.0 / fifth as f64).sqrt(), noise }
    }

    /// How much it has improved, as a fraction of its start unless it is a share.
    pub fn gain(&self) -> f64 {
        let scale = if self.curve.unit == Unit::Share { 1.0 } else { self.start.abs() };
        if self.start == self.end { 0.0 } else { (self.start - self.end) / scale }
    }

    /// For an accuracy or an error rate: whether it has improved by more than a few points.
    pub fn gains_points(&self) -> bool {
        let error = self.error * if self.curve.unit == Unit::Share { 1.0 } else { self.end };
        self.start - self.end > 0.03 + 2.0 * error
    }

    /// Whether its first value lies in the first of this many parts of the training.
    pub fn saw_the_start(&self, parts: f64) -> bool {
        self.curve.first().step.0 as f64 <= self.curve.last().step.0 as f64 / parts
    }

    pub fn has_levelled(&self) -> bool {
        let later = tail(&self.curve.values, self.curve.values.len().div_ceil(2));
        let error = self.error * if self.curve.unit == Unit::Positive { self.end } else { 1.0 };
        mean(&later[..later.len().div_ceil(2)]) - self.end < 0.01 * self.end.abs() + error
    }
}
