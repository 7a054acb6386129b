//! Detects overfitting: a validation loss that rises while the training loss keeps falling.

use super::curve::{Curve, block_medians};
use super::{Finding, Severity};
use crate::answers::statistics::{argmin, median, median_abs_diff, tail};
use crate::words::{integer, number};

/// The minimum rise of the validation loss: as a fraction of its best value, and as a fraction of
/// its decrease from the start to that value.
const MIN_RISE: f64 = 0.1;
const MIN_LOST_PROGRESS: f64 = 0.02;
/// The minimum fall of the training loss, as a fraction of its value when the validation loss was
/// best.
const MIN_FALL: f64 = 0.1;

pub fn check(validation: &Curve<'_>, training: &Curve<'_>) -> Option<Finding> {
    let (medians, length) = block_medians(&validation.values, 40);
    let best_block = argmin(&medians);
    let after = Some(&medians[best_block + 1..]).filter(|after| after.len() >= 3)?;
    let (best, end) = (medians[best_block], median(tail(after, (after.len() / 4).max(3))));
    let changes: Vec<f64> =
        medians[best_block.saturating_sub(3)..].windows(2).map(|pair| pair[1] - pair[0]).collect();
    let rise = end - best;
    let (earlier, later) = after.split_at(after.len() / 2);
    let is_rising = rise >= MIN_RISE * best.abs()
        && rise >= MIN_LOST_PROGRESS * (medians[0] - best)
        && rise >= 3.0 * median_abs_diff(&changes)
        && median(later) > median(earlier)
        && later.iter().all(|&median| median > best + rise / 3.0);

    // The two curves may count steps differently, so they are aligned by the fraction of the run
    // that has passed.
    let index = best_block * length + argmin(&validation.values[best_block * length..][..length]);
    let at = index * training.values.len() / validation.values.len();
    let window = (training.values.len() / 20).max(1);
    let then = median(&training.values[at..training.values.len().min(at + window)]);
    let now = median(tail(&training.values, window));
    let noise = median_abs_diff(tail(&training.values, window.max(10))) / (window as f64).sqrt();
    if !is_rising || then - now < (MIN_FALL * then.abs()).max(3.0 * noise) {
        return None;
    }
    let location = validation.location(index);
    let is_clear =
        training.run.name() == validation.run.name() || training.metric() != **training.tag;
    let name = match is_clear {
        true => training.metric().into_owned(),
        false => format!("{} of {}", training.tag, training.run.name()),
    };
    let message = format!(
        "{} rose from {} to {} after step {}, while {name} fell from {} to {}.",
        validation.metric(),
        number(best),
        number(end),
        integer(location.point.step.0),
        number(then),
        number(now)
    );
    let evidence = [("best", best), ("end", end), ("training_then", then), ("training_end", now)];
    Some(location.finding((Severity::Warning, "overfitting"), message, evidence))
}
