//! A loss that went up and stayed up.

use super::curve::{Curve, levels};
use super::{Finding, Severity};
use crate::answers::statistics::{jitter, lowest, median, quantile, tail};
use crate::words::{integer, number};

/// How many times its start a loss must end at, before noise is allowed for.
const GROWTH: f64 = 3.0;
/// A loss that need not fall has diverged only if it grew this many times, and to this size.
const WILD_GROWTH: f64 = 1e3;
const WILD_SIZE: f64 = 1e6;

pub fn check(curve: &Curve<'_>, should_fall: bool) -> Option<Finding> {
    let shape = Shape::new(&curve.values)?;
    let is_wild = shape.last > WILD_SIZE
        && shape.last > WILD_GROWTH * shape.start.abs().min(shape.first.abs());
    if !(is_wild || (should_fall && (shape.has_grown() || shape.has_collapsed()))) {
        return None;
    }
    let end = shape.end.max(shape.last);
    let site = curve.site(shape.onset(end));
    let message = format!(
        "{} diverged at step {}: it rose from {} to {} and did not come back.",
        curve.tag,
        integer(site.point.step.0),
        number(shape.best),
        number(end)
    );
    let evidence = [("first", shape.first), ("best", shape.best), ("end", end)];
    Some(site.finding((Severity::Error, "diverged"), message, evidence))
}

struct Shape<'a> {
    values: &'a [f64],
    levels: Vec<f64>,
    level_length: usize,
    first: f64,
    /// The medians of the first and last twentieth, and of the last three values.
    start: f64,
    end: f64,
    last: f64,
    /// The lowest level, or the first value if it never did better.
    best: f64,
}

impl<'a> Shape<'a> {
    fn new(values: &'a [f64]) -> Option<Self> {
        let stretch = (values.len() / 20).max(3);
        let start = median(values.get(..stretch)?);
        let (levels, level_length) = levels(values, 50);
        let (first, end, last) =
            (values[0], median(tail(values, stretch)), median(tail(values, 3)));
        let best = levels[lowest(&levels)].min(first);
        Some(Self { values, levels, level_length, first, start, end, last, best })
    }

    /// The factor between one value and the next, in the calmer half of the run.
    fn noise(&self) -> f64 {
        let logs: Vec<f64> =
            self.values.iter().filter(|&&value| value > 0.0).map(|value| value.ln()).collect();
        let (early, late) = logs.split_at(logs.len() / 2);
        jitter(early).min(jitter(late)).max(0.0).exp()
    }

    /// It ends far above where it began. A single value is noisier than a median, so a rise from
    /// the first value, or to the last few, has to be larger.
    fn has_grown(&self) -> bool {
        if self.best <= 0.0 {
            let scale = self.start.abs().max(self.start - self.best).max(jitter(self.values));
            return self.end > self.start + 10.0 * scale;
        }
        let (noise, few) = (self.noise(), self.values.len() < 100);
        let never_returned = quantile(&self.values[1..], 0.02) > 1.5 * self.first;
        self.end > self.start * GROWTH * noise.powi(if few { 3 } else { 1 })
            || (never_returned && self.end > self.first * GROWTH * noise.powi(4).min(1e3))
            || self.last > self.start.max(self.first) * 10.0 * noise.powi(4).min(1e3)
    }

    /// It learned, then lost at least half of that for a while, and is not winning it back.
    fn has_collapsed(&self) -> bool {
        let at = lowest(&self.levels);
        let best = quantile(&self.levels[at.saturating_sub(2)..self.levels.len().min(at + 2)], 0.5);
        let halfway = best.midpoint(self.first.max(self.start));
        let lost = self.levels[at..].iter().rev().take_while(|&&level| level > halfway).count();
        let since = tail(&self.levels, lost);
        let good = &self.values[at * self.level_length..][..self.level_length];
        let bad = tail(self.values, lost * self.level_length);
        best > 0.0
            && self.start > 1.5 * best
            && self.end > 2.0 * best
            && lost >= 5
            && self.end > 0.8 * median(&since[..lost / 2])
            && quantile(bad, 0.1) > quantile(good, 0.9)
    }

    /// The index from which it never again was near its best.
    fn onset(&self, end: f64) -> usize {
        let near =
            self.best + (self.best.abs() / 2.0).max((end - self.best).min(self.start.abs()) / 10.0);
        let level = self.levels.iter().rposition(|&level| level <= near).unwrap_or(0);
        let until = self.values.len().min((level + 2) * self.level_length + 1);
        let last_good = self.values[..until].iter().rposition(|&value| value <= near);
        last_good.map_or(0, |index| index + 1).min(self.values.len() - 1)
    }
}
