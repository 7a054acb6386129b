//! Precision and recall, at evenly spaced thresholds.

use std::array;

use prost::Message;

use super::{for_plugin, tensor};
use crate::error::require;
use crate::proto::{SummaryValue, TensorProto, data_type};
use crate::{Error, Result};

const THRESHOLDS: usize = 201;
/// How far outside 0 to 1 a probability may be because of rounding, even in half precision.
const TOLERANCE: f64 = 0.01;

#[derive(Message)]
struct PluginContent {
    #[prost(uint32, tag = "2")]
    num_thresholds: u32,
}

pub(crate) fn pr_curve(
    tag: &str,
    mut labels: impl Iterator<Item = f64>,
    mut predictions: impl Iterator<Item = f64>,
) -> Result<SummaryValue> {
    // For false and for true labels: how many predictions pass exactly that many thresholds.
    let mut passing = [[0_u64; THRESHOLDS + 1]; 2];
    loop {
        let (label, prediction) = match (labels.next(), predictions.next()) {
            (Some(label), Some(prediction)) => (label, prediction),
            (None, None) => break,
            _ => return Err(Error::invalid(tag, "labels and predictions differ in number".into())),
        };
        require!(label == 0.0 || label == 1.0, tag, "a label must be 0 or 1, not {label}");
        require!(
            !prediction.is_finite() || (-TOLERANCE..=1.0 + TOLERANCE).contains(&prediction),
            tag,
            "a prediction must be a probability, from 0 to 1, not {prediction}"
        );
        // Computed in single precision, so that 0.7 reaches the threshold 0.7 as either `f32` or
        // `f64`.
        let highest = prediction.clamp(0.0, 1.0) as f32 * (THRESHOLDS - 1) as f32;
        passing[label as usize][(highest.floor() + 1.0) as usize] += 1;
    }

    let split = |counts: &[u64], threshold: usize| {
        let (below, above) = counts.split_at(threshold + 1);
        [above, below].map(|counts| counts.iter().sum::<u64>() as f32)
    };
    let columns: [[f32; 6]; THRESHOLDS] = array::from_fn(|threshold| {
        let ([fp, tn], [tp, fn_]) = (split(&passing[0], threshold), split(&passing[1], threshold));
        [tp, fp, tn, fn_, tp / (tp + fp).max(1.0), tp / (tp + fn_).max(1.0)]
    });
    Ok(pr_curve_rows(tag, super::interleaved(columns.as_flattened(), THRESHOLDS).collect()))
}

/// Six rows with a column for each threshold: true and false positives, true and false negatives,
/// precision and recall.
pub fn pr_curve_rows(tag: &str, float_val: Vec<f32>) -> SummaryValue {
    let thresholds = float_val.len() / 6;
    let rows = TensorProto { float_val, ..tensor(data_type::FLOAT, &[6, thresholds]) };
    let content = PluginContent { num_thresholds: thresholds as u32 }.encode_to_vec();
    for_plugin(tag, "pr_curves", content, rows)
}
