//! Detects spikes: a loss that jumped far above its noise, and then recovered.

use scopeboard_reader::Step;

use super::curve::{Curve, block_medians};
use super::{Finding, Severity};
use crate::answers::statistics::{argmin, quantile, tail};
use crate::words::{count, integer, number};

/// The minimum height of a spike, in multiples of the local noise.
const MIN_SCORE: f64 = 8.0;
/// The minimum height on a logarithmic scale.
const MIN_LOG_SCORE: f64 = 4.0;
const MAX_REPORTED: usize = 10;
/// How many values to ignore after a restart, while the optimizer warms up again.
const WARM_UP_POINTS: usize = 3;
/// Fewer values than this give an unreliable estimate of the noise.
const MIN_NOISE_SAMPLES: usize = 30;

/// Statistics of the values near a point. `noise` is the distance from the median to the 90th
/// percentile, and at least 1% of the median.
#[derive(Clone, Copy)]
struct Baseline {
    median: f64,
    noise: f64,
    highest: f64,
}

impl Baseline {
    fn of(values: &[f64]) -> Self {
        let [median, high, highest] = [0.5, 0.9, 1.0].map(|fraction| quantile(values, fraction));
        Self { median, highest, noise: (high - median).max(median.abs() / 100.0) }
    }

    /// How far `value` is above the median, in multiples of the noise. With a tiny batch the noise
    /// is multiplicative, so a positive loss must also stand out on a logarithmic scale.
    fn score(self, value: f64) -> f64 {
        let linear_score = (value - self.median) / self.noise;
        if self.median <= 0.0 || value <= self.median {
            return linear_score;
        }
        let log_score = (value / self.median).ln() / (self.noise / self.median).ln_1p();
        linear_score.min(log_score * MIN_SCORE / MIN_LOG_SCORE)
    }
}

struct Jump {
    peak: usize,
    baseline: Baseline,
    score: f64,
    /// How many points the loss took to recover, or `None` if it has not recovered.
    length: Option<usize>,
}

/// The spikes before the step `until`, in order of step.
pub fn check(curve: &Curve<'_>, until: Option<Step>) -> Vec<Finding> {
    let end =
        until.map_or(curve.points.len(), |until| curve.points.partition_point(|p| p.step < until));
    let values = &curve.values[..end];
    let window = (values.len() / 10).clamp(8, 100);
    let mut jumps = find_jumps(values, window);
    jumps.sort_by(|a, b| b.score.total_cmp(&a.score));
    // Frequent jumps are noise, so a spike must be three times as large as they are.
    let frequent_score =
        jumps.get((values.len() / 50).clamp(2, MAX_REPORTED)).map_or(0.0, |jump| jump.score);
    let (medians, _) = block_medians(values, 50);
    let progress = values.first().map_or(0.0, |first| first - medians[argmin(&medians)]);
    jumps.retain(|&Jump { peak, baseline, score, length }| {
        let rise = values[peak] - baseline.median;
        let is_large = rise >= progress / 5.0 && rise >= 2.5 * (baseline.highest - baseline.median);
        // A jump that does not recover is a new phase of training, unless it has only just
        // happened.
        let is_recent = until.is_none() && values.len() - peak <= WARM_UP_POINTS;
        score >= MIN_SCORE.max(3.0 * frequent_score)
            && rise >= baseline.median.abs() / 4.0
            && (is_large || (baseline.highest > 0.0 && values[peak] >= 50.0 * baseline.highest))
            && (length.is_some() || is_recent)
            && !curve.restarts.iter().any(|&at| (at..at + WARM_UP_POINTS).contains(&peak))
    });
    jumps.sort_by_key(|jump| jump.peak);
    jumps.iter().map(|jump| describe(curve, jump)).collect()
}

fn find_jumps(values: &[f64], window: usize) -> Vec<Jump> {
    let (mut found, mut index) = (Vec::new(), 8);
    'blocks: while index < values.len() {
        let baseline = Baseline::of(&values[index.saturating_sub(window)..index]);
        let block = index..values.len().min(index + window / 4);
        for start in block.clone() {
            if values[start] - baseline.median > MIN_SCORE * baseline.noise {
                let jump = measure_jump(values, start, baseline, (values.len() / 5).max(window));
                index = jump.length.map_or(start + window, |length| start + length);
                found.push(jump);
                continue 'blocks;
            }
        }
        index = block.end;
    }
    found
}

/// Follows the jump at `start` until the loss has recovered, which is when 90% of the jump's height
/// is gone.
fn measure_jump(values: &[f64], start: usize, baseline: Baseline, max_length: usize) -> Jump {
    let mut peak = start;
    let length = (start..values.len()).take(max_length).position(|index| {
        peak = if values[index] > values[peak] { index } else { peak };
        let near = (values[peak] - baseline.median)
            .min(10.0 * baseline.median.abs().max(baseline.noise))
            / 10.0;
        index > start && values[index] - baseline.median <= near.max(2.0 * baseline.noise)
    });
    // Low noise before the jump may be chance, so the noise is estimated on both sides.
    let before = tail(&values[..start], MIN_NOISE_SAMPLES);
    let after = &values[length.map_or(values.len(), |length| start + length)..];
    let around = [before, &after[..after.len().min(MIN_NOISE_SAMPLES)]].concat();
    let penalty = if around.len() < MIN_NOISE_SAMPLES { 2.0 } else { 1.0 };
    let score =
        baseline.score(values[peak]).min(Baseline::of(&around).score(values[peak])) / penalty;
    Jump { peak, baseline, length, score }
}

fn describe(curve: &Curve<'_>, &Jump { peak, baseline, length, .. }: &Jump) -> Finding {
    let location = curve.location(peak);
    let outcome = match length {
        Some(length) => format!("was back after {}", count(length, "point")),
        None => "has not recovered yet".into(),
    };
    let message = format!(
        "{} leapt from about {} to {} at step {}, and {outcome}.",
        curve.metric(),
        number(baseline.median),
        number(location.point.value),
        integer(location.point.step.0)
    );
    let evidence = [
        ("value", location.point.value),
        ("usual", baseline.median),
        ("highest_before", baseline.highest),
    ];
    location.finding((Severity::Warning, "spike"), message, evidence)
}
