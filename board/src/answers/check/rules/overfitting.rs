//! Detects overfitting: a validation loss that rises while the training loss keeps falling.

use super::curves::{Curve, Curves, Unit, block_medians};
use super::finding::{Finding, Severity, quote};
use crate::answers::statistics::{argmin, median, median_abs_diff, tail};

pub const KIND: &str = "overfitting";
const CAUSE: &str = "This usually comes from too little data, or too many steps for it: stop \
    earlier, regularise more, or add data.";
/// The minimum rise of the validation loss: as a fraction of its best value, and as a fraction of
/// its decrease from the start to that value.
const MIN_RISE: f64 = 0.1;
const MIN_LOST_PROGRESS: f64 = 0.02;
/// The minimum rise if only two values show it.
const MIN_SHORT_RISE: f64 = 0.5;
/// The minimum fall of the training loss, as a fraction of its value when the validation loss was
/// best.
const MIN_FALL: f64 = 0.1;
/// The least change of an accuracy that counts.
const ACCURACY_STEP: f64 = 0.01;
const MIN_ACCURACY_LOST: f64 = 0.08;

/// With `must_have_improved`, a held-out curve that was best before the training does not count.
pub fn check(curves: &Curves<'_>, must_have_improved: bool) -> Option<Finding> {
    let has_loss = curves.of(true).any(Curve::is_loss);
    let mut held_out = curves.of(true).filter(|it| it.is_loss() || (!has_loss && !it.is_partial()));
    held_out.find_map(|validation| {
        let quantity = validation.logged.words.quantity();
        let training = curves.of(false).find(|it| it.logged.words.quantity() == quantity);
        let training = training.or_else(|| curves.of(false).next().filter(|_| !has_loss))?;
        let best = lowest_before_rise(validation, curves.held_out_accuracy())?;
        // Step 0 may also be the first epoch, unless the training logs far more often.
        let was_before =
            validation.first().step.0 <= 1 && training.count() >= 3 * validation.count();
        let never_improved = best == 0 && (was_before || !validation.is_loss());
        describe(validation, best, training).filter(|_| !(must_have_improved && never_improved))
    })
}

/// The index of the curve's best value, if it has been rising ever since.
fn lowest_before_rise(validation: &Curve<'_>, accuracy: Option<&Curve<'_>>) -> Option<usize> {
    let (medians, length) = block_medians(&validation.values, 40);
    let best_block = argmin(&medians);
    let after = Some(&medians[best_block + 1..]).filter(|after| after.len() >= 2)?;
    let (best, end) = (medians[best_block], median(tail(after, (after.len() / 4).max(3))));
    let changes: Vec<f64> =
        medians[best_block.saturating_sub(3)..].windows(2).map(|pair| pair[1] - pair[0]).collect();
    let rise = end - best;
    let (earlier, later) = after.split_at(after.len() / 2);
    let is_short = after.len() < 3;
    let is_large = match validation.unit {
        _ if !validation.is_loss() && best <= 1.0 => rise >= MIN_ACCURACY_LOST,
        Unit::Free => rise >= MIN_RISE * best.abs().max(medians[0] - best),
        _ => rise >= best * if is_short { MIN_SHORT_RISE } else { MIN_RISE },
    };
    let is_steady = rise >= MIN_SHORT_RISE * best.abs() && after.is_sorted();
    let is_rising = is_large
        && rise >= if is_short { 0.3 } else { MIN_LOST_PROGRESS } * (medians[0] - best)
        && (is_steady || (!is_short && rise >= 3.0 * median_abs_diff(&changes)))
        && median(later) > median(earlier)
        && later.iter().all(|&median| median > best + rise / 3.0);
    let searched = &validation.values[..validation.values.len().min((best_block + 2) * length)];
    let from = best_block.saturating_sub(1) * length;
    let index = from + argmin(&searched[from..]);

    // A classifier whose accuracy still improves has only become more sure of itself.
    let improves = accuracy.filter(|_| validation.is_loss()).is_some_and(|accuracy| {
        let then = accuracy.block_at(validation.start_of(index), validation.last());
        let gain =
            accuracy.values[then] - median(tail(&accuracy.values, if is_short { 1 } else { 3 }));
        gain > if is_short { -ACCURACY_STEP } else { ACCURACY_STEP } && (is_short || rise < best)
    });
    (is_rising && !improves).then_some(index)
}

fn describe(validation: &Curve<'_>, index: usize, training: &Curve<'_>) -> Option<Finding> {
    let (best, values) = (validation.extreme(index..index + 1, true), &training.values);
    let at = training.block_at(best, validation.last());
    let window = (values.len() / 20).max(1);
    let then = median(&values[at..values.len().min(at + window)]);
    let now = median(tail(values, window));
    let noise = median_abs_diff(tail(values, window.max(10))) / (window as f64).sqrt();
    let is_sure = then - now >= 3.0 * noise || (values.len() < 10 && now <= then / 2.0);
    let is_memorised = now < values[0] / 100.0 && training.unit != Unit::Free;
    if !(is_memorised || (is_sure && then - now >= MIN_FALL * then.abs())) {
        return None;
    }
    let at_best = training.points(at).into_iter().find(|point| point.step == best.step);
    let from = at_best.filter(|&point| training.value_of(point) > now);
    let from = from.unwrap_or_else(|| training.point_near(at..values.len().min(at + window), then));
    let to = training.point_near(values.len() - window..values.len(), now);
    let (run, tag) = (training.source.run.name(), &training.logged.tag);
    let name = match run == validation.source.run.name() || training.metric() != **tag {
        true => training.metric().into_owned(),
        false => format!("{tag} of {run}"),
    };
    let end = validation.last();
    let summary = format!(
        "{} {} from {} to {}, while {name} {} from {} to {}.",
        validation.metric(),
        validation.verbs()[0],
        quote(best),
        quote(end),
        training.verbs()[1],
        quote(from),
        quote(to)
    );
    let evidence = [
        ("best", best.value),
        ("end", end.value),
        ("training_then", from.value),
        ("training_end", to.value),
    ];
    let kind = (Severity::Warning, KIND);
    Some(validation.location(best).finding(kind, summary, evidence).with(CAUSE))
}
