//! A held-out loss that rises while the training loss goes on falling.

use super::curve::{Curve, levels};
use super::{Finding, Severity};
use crate::answers::statistics::{jitter, lowest, median, tail};
use crate::words::{integer, number};

/// As shares of the held-out loss at its best, and of how far it had fallen by then.
const LEAST_RISE: f64 = 0.1;
const LEAST_SETBACK: f64 = 0.02;
/// As a share of the training loss at that time.
const LEAST_FALL: f64 = 0.1;

pub fn check(held_out: &Curve<'_>, training: &Curve<'_>) -> Option<Finding> {
    let (levels, length) = levels(&held_out.values, 40);
    let turn = lowest(&levels);
    let after = Some(&levels[turn + 1..]).filter(|after| after.len() >= 3)?;
    let (best, end) = (levels[turn], median(tail(after, (after.len() / 4).max(3))));
    let changes: Vec<f64> =
        levels[turn.saturating_sub(3)..].windows(2).map(|pair| pair[1] - pair[0]).collect();
    let rise = end - best;
    let (sooner, later) = after.split_at(after.len() / 2);
    let is_rising = rise >= LEAST_RISE * best.abs()
        && rise >= LEAST_SETBACK * (levels[0] - best)
        && rise >= 3.0 * jitter(&changes)
        && median(later) > median(sooner)
        && later.iter().all(|&level| level > best + rise / 3.0);

    // The two may count steps differently, so they are lined up by the share of the run gone by.
    let index = turn * length + lowest(&held_out.values[turn * length..][..length]);
    let at = index * training.values.len() / held_out.values.len();
    let around = (training.values.len() / 20).max(1);
    let then = median(&training.values[at..training.values.len().min(at + around)]);
    let now = median(tail(&training.values, around));
    let noise = jitter(tail(&training.values, around.max(10))) / (around as f64).sqrt();
    if !is_rising || then - now < (LEAST_FALL * then.abs()).max(3.0 * noise) {
        return None;
    }
    let site = held_out.site(index);
    let name = match training.run.name() == held_out.run.name() {
        true => training.tag.to_string(),
        false => format!("{} of {}", training.tag, training.run.name()),
    };
    let message = format!(
        "{} rose from {} to {} after step {}, while {name} fell from {} to {}.",
        held_out.tag,
        number(best),
        number(end),
        integer(site.point.step.0),
        number(then),
        number(now)
    );
    let evidence = [("best", best), ("end", end), ("training_then", then), ("training_end", now)];
    Some(site.finding((Severity::Warning, "overfitting"), message, evidence))
}
