//! Detects divergence: a loss that increased and did not recover.

use super::curve::{Curve, block_medians};
use super::{Finding, Severity};
use crate::answers::statistics::{argmin, median, median_abs_diff, quantile, tail};
use crate::words::{integer, number};

/// The ratio of final to initial loss that counts as divergence, before it is raised for noise.
const GROWTH: f64 = 3.0;
/// A loss that is not expected to fall has diverged only if it grew by this factor, and to this
/// size.
const EXTREME_GROWTH: f64 = 1e3;
const EXTREME_SIZE: f64 = 1e6;

pub fn check(curve: &Curve<'_>, should_fall: bool) -> Option<Finding> {
    let loss = LossSummary::new(&curve.values)?;
    let is_extreme = loss.last > EXTREME_SIZE
        && loss.last > EXTREME_GROWTH * loss.start.abs().min(loss.first.abs());
    if !(is_extreme || (should_fall && (loss.has_grown() || loss.has_regressed()))) {
        return None;
    }
    let end = loss.end.max(loss.last);
    let location = curve.location(loss.onset(end));
    let message = format!(
        "{} diverged at step {}: it rose from {} to {} and did not recover.",
        curve.metric(),
        integer(location.point.step.0),
        number(loss.best),
        number(end)
    );
    let evidence = [("first", loss.first), ("best", loss.best), ("end", end)];
    Some(location.finding((Severity::Error, "diverged"), message, evidence))
}

struct LossSummary<'a> {
    values: &'a [f64],
    medians: Vec<f64>,
    block_length: usize,
    first: f64,
    /// The medians of the first 5% of the values, the last 5%, and the last three values.
    start: f64,
    end: f64,
    last: f64,
    /// The lowest block median, or the first value if that is lower.
    best: f64,
}

impl<'a> LossSummary<'a> {
    fn new(values: &'a [f64]) -> Option<Self> {
        let edge_length = (values.len() / 20).max(3);
        let start = median(values.get(..edge_length)?);
        let (medians, block_length) = block_medians(values, 50);
        let (first, end, last) =
            (values[0], median(tail(values, edge_length)), median(tail(values, 3)));
        let best = medians[argmin(&medians)].min(first);
        Some(Self { values, medians, block_length, first, start, end, last, best })
    }

    /// The typical ratio between consecutive values, in the less noisy half of the run.
    fn noise(&self) -> f64 {
        let logs: Vec<f64> =
            self.values.iter().filter(|&&value| value > 0.0).map(|value| value.ln()).collect();
        let (early, late) = logs.split_at(logs.len() / 2);
        median_abs_diff(early).min(median_abs_diff(late)).max(0.0).exp()
    }

    /// Whether the loss ends far above its start. A single value is noisier than a median, so a
    /// rise from the first value, or to the last few values, has to be larger.
    fn has_grown(&self) -> bool {
        if self.best <= 0.0 {
            let scale =
                self.start.abs().max(self.start - self.best).max(median_abs_diff(self.values));
            return self.end > self.start + 10.0 * scale;
        }
        let (noise, is_short) = (self.noise(), self.values.len() < 100);
        let never_returned = quantile(&self.values[1..], 0.02) > 1.5 * self.first;
        self.end > self.start * GROWTH * noise.powi(if is_short { 3 } else { 1 })
            || (never_returned && self.end > self.first * GROWTH * noise.powi(4).min(1e3))
            || self.last > self.start.max(self.first) * 10.0 * noise.powi(4).min(1e3)
    }

    /// Whether the loss fell, then lost at least half of that progress for five or more blocks, and
    /// is not recovering.
    fn has_regressed(&self) -> bool {
        let at = argmin(&self.medians);
        let best =
            quantile(&self.medians[at.saturating_sub(2)..self.medians.len().min(at + 2)], 0.5);
        let halfway = best.midpoint(self.first.max(self.start));
        let bad_blocks =
            self.medians[at..].iter().rev().take_while(|&&median| median > halfway).count();
        let bad_medians = tail(&self.medians, bad_blocks);
        let good = &self.values[at * self.block_length..][..self.block_length];
        let bad = tail(self.values, bad_blocks * self.block_length);
        best > 0.0
            && self.start > 1.5 * best
            && self.end > 2.0 * best
            && bad_blocks >= 5
            && self.end > 0.8 * median(&bad_medians[..bad_blocks / 2])
            && quantile(bad, 0.1) > quantile(good, 0.9)
    }

    /// The index after the last value that is close to the best value.
    fn onset(&self, end: f64) -> usize {
        let near =
            self.best + (self.best.abs() / 2.0).max((end - self.best).min(self.start.abs()) / 10.0);
        let block = self.medians.iter().rposition(|&median| median <= near).unwrap_or(0);
        let until = self.values.len().min((block + 2) * self.block_length + 1);
        let last_good = self.values[..until].iter().rposition(|&value| value <= near);
        last_good.map_or(0, |index| index + 1).min(self.values.len() - 1)
    }
}
