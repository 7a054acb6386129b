//! A precision-recall curve at one step.

use serde::Serialize;
use ts_rs::TS;

use super::tensor::Tensor;
use super::{Error, read};
use crate::store::{Located, Number, Run};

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
    /// The last thresholds are left out if nothing passes them, as they have no precision.
    /// This blocks.
    pub fn read(run: &Run, located: &Located) -> Result<Self, Error> {
        let tensor = Tensor::new(read(run, located)?, "a PR curve, as numbers of shape [6, t]")?;
        let [6, width @ (1..)] = tensor.shape[..] else { return Err(tensor.mismatch()) };
        let numbers = tensor.numbers()?;
        let passed = |&column: &usize| numbers[column] + numbers[width + column] > 0.0;
        let length = 1 + (0..width).rfind(passed).unwrap_or(0);
        let row = |row: usize| numbers[row * width..][..length].iter().copied();
        let counts = |index| row(index).map(|count| count as i64).collect();
        Ok(Self {
            thresholds: (0..length).map(|at| at as f64 / (width - 1).max(1) as f64).collect(),
            true_positives: counts(0),
            false_positives: counts(1),
            true_negatives: counts(2),
            false_negatives: counts(3),
            precision: row(4).map(Number).collect(),
            recall: row(5).map(Number).collect(),
        })
    }
}
