//! A loss that leapt far out of its noise, and came back.

use super::curve::{Curve, levels};
use super::{Finding, Severity};
use crate::answers::statistics::{lowest, quantile, tail};
use crate::store::Step;
use crate::words::{count, integer, number};

/// How many times the usual upward swing a leap must be.
const LEAST_SCORE: f64 = 8.0;
/// The same, on a logarithmic scale.
const LEAST_LOG_SCORE: f64 = 4.0;
const MAX_REPORTED: usize = 10;
/// The first values after a restart are often off, as an optimizer warms up again.
const SETTLING: usize = 3;
/// Fewer values than this say little about how far the noise can reach.
const ENOUGH: usize = 30;

/// What the values near a point are like.
#[derive(Clone, Copy)]
struct Usual {
    median: f64,
    swing: f64,
    highest: f64,
}

impl Usual {
    fn of(values: &[f64]) -> Self {
        let [median, high, highest] = [0.5, 0.9, 1.0].map(|share| quantile(values, share));
        Self { median, highest, swing: (high - median).max(median.abs() / 100.0) }
    }

    /// How many usual swings `value` lies above the median. The loss of a tiny batch varies by
    /// factors, so for a positive loss it has to stand out as a factor too.
    fn score(self, value: f64) -> f64 {
        let by_sum = (value - self.median) / self.swing;
        if self.median <= 0.0 || value <= self.median {
            return by_sum;
        }
        let by_factor = (value / self.median).ln() / (self.swing / self.median).ln_1p();
        by_sum.min(by_factor * LEAST_SCORE / LEAST_LOG_SCORE)
    }
}

struct Leap {
    peak: usize,
    usual: Usual,
    score: f64,
    /// How many points it took to come back, or `None` if it has not.
    length: Option<usize>,
}

/// Those before the step `until`, in order.
pub fn check(curve: &Curve<'_>, until: Option<Step>) -> Vec<Finding> {
    let end =
        until.map_or(curve.points.len(), |until| curve.points.partition_point(|p| p.step < until));
    let values = &curve.values[..end];
    let window = (values.len() / 10).clamp(8, 100);
    let mut leaps = leaps(values, window);
    leaps.sort_by(|a, b| b.score.total_cmp(&a.score));
    // Where leaps are common they are the noise, and only one that dwarfs them counts.
    let common =
        leaps.get((values.len() / 50).clamp(2, MAX_REPORTED)).map_or(0.0, |leap| leap.score);
    let (levels, _) = levels(values, 50);
    let progress = values.first().map_or(0.0, |first| first - levels[lowest(&levels)]);
    leaps.retain(|&Leap { peak, usual, score, length }| {
        let rise = values[peak] - usual.median;
        let is_large = rise >= progress / 5.0 && rise >= 2.5 * (usual.highest - usual.median);
        // One that stays up is a new phase of training, unless it has only just happened.
        let is_open = until.is_none() && values.len() - peak <= SETTLING;
        score >= LEAST_SCORE.max(3.0 * common)
            && rise >= usual.median.abs() / 4.0
            && (is_large || (usual.highest > 0.0 && values[peak] >= 50.0 * usual.highest))
            && (length.is_some() || is_open)
            && !curve.restarts.iter().any(|&at| (at..at + SETTLING).contains(&peak))
    });
    leaps.sort_by_key(|leap| leap.peak);
    leaps.iter().map(|leap| describe(curve, leap)).collect()
}

fn leaps(values: &[f64], window: usize) -> Vec<Leap> {
    let (mut found, mut index) = (Vec::new(), 8);
    'stretches: while index < values.len() {
        let usual = Usual::of(&values[index.saturating_sub(window)..index]);
        let stretch = index..values.len().min(index + window / 4);
        for start in stretch.clone() {
            if values[start] - usual.median > LEAST_SCORE * usual.swing {
                let leap = follow(values, start, usual, (values.len() / 5).max(window));
                index = leap.length.map_or(start + window, |length| start + length);
                found.push(leap);
                continue 'stretches;
            }
        }
        index = stretch.end;
    }
    found
}

/// It is back once it has lost nine tenths of its height.
fn follow(values: &[f64], start: usize, usual: Usual, patience: usize) -> Leap {
    let mut peak = start;
    let length = (start..values.len()).take(patience).position(|index| {
        peak = if values[index] > values[peak] { index } else { peak };
        let near =
            (values[peak] - usual.median).min(10.0 * usual.median.abs().max(usual.swing)) / 10.0;
        index > start && values[index] - usual.median <= near.max(2.0 * usual.swing)
    });
    // A calm stretch before it may be chance, so the noise is judged on both sides.
    let before = tail(&values[..start], ENOUGH);
    let after = &values[length.map_or(values.len(), |length| start + length)..];
    let around = [before, &after[..after.len().min(ENOUGH)]].concat();
    let doubt = if around.len() < ENOUGH { 2.0 } else { 1.0 };
    let score = usual.score(values[peak]).min(Usual::of(&around).score(values[peak])) / doubt;
    Leap { peak, usual, length, score }
}

fn describe(curve: &Curve<'_>, &Leap { peak, usual, length, .. }: &Leap) -> Finding {
    let site = curve.site(peak);
    let sequel = match length {
        Some(length) => format!("was back after {}", count(length, "point")),
        None => "has not come back yet".into(),
    };
    let message = format!(
        "{} leapt from about {} to {} at step {}, and {sequel}.",
        curve.tag,
        number(usual.median),
        number(site.point.value),
        integer(site.point.step.0)
    );
    let evidence =
        [("value", site.point.value), ("usual", usual.median), ("highest_before", usual.highest)];
    site.finding((Severity::Warning, "spike"), message, evidence)
}
