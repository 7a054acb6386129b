//! A precision-recall curve at one step.

use scopeboard_reader::{Number, PrCounts};
use serde::Serialize;
use ts_rs::TS;

/// Each list has an entry for each threshold.
#[derive(Debug, Serialize, TS)]
pub struct PrCurve {
    pub thresholds: Vec<f64>,
    pub precision: Vec<Number>,
    pub recall: Vec<Number>,
    pub true_positives: Vec<i64>,
    pub false_positives: Vec<i64>,
    pub true_negatives: Vec<i64>,
    pub false_negatives: Vec<i64>,
}

impl PrCurve {
    /// Omits the highest thresholds if no prediction reaches them, since precision is undefined
    /// there.
    pub fn new(all: &[PrCounts]) -> Self {
        let passed = |counts: &PrCounts| counts.true_positives + counts.false_positives > 0.0;
        let length = 1 + all.iter().rposition(passed).unwrap_or(0);
        let shown = || all.iter().take(length);
        let counts = |field: fn(&PrCounts) -> f64| shown().map(|at| field(at) as i64).collect();
        let gaps = all.len().saturating_sub(1).max(1);
        Self {
            thresholds: (0..shown().len()).map(|index| index as f64 / gaps as f64).collect(),
            true_positives: counts(|at| at.true_positives),
            false_positives: counts(|at| at.false_positives),
            true_negatives: counts(|at| at.true_negatives),
            false_negatives: counts(|at| at.false_negatives),
            precision: shown().map(|at| Number(at.precision)).collect(),
            recall: shown().map(|at| Number(at.recall)).collect(),
        }
    }
}
