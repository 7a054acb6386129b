//! Detects a model that got worse where no training loss shows it: in a held-out loss or metric, in
//! a reward, or in the balance of a GAN.

use super::curves::{Curve, Curves, MIN_POINTS, Setback, Unit};
use super::finding::{Finding, Location, Severity, quote};
use crate::answers::statistics::{median, tail};

const KIND: &str = "degraded";
const HELD_OUT_CAUSE: &str = "This usually comes from a learning rate that is too high for a \
    trained model, or from training data that differs from the held-out data.";
const REWARD_CAUSE: &str = "This usually comes from updates of the policy that are too large.";
const GAN_CAUSE: &str =
    "This usually means that one of the two networks has overpowered the other.";

pub fn check(curves: &Curves<'_>) -> Option<Finding> {
    held_out(curves).or_else(|| reward(curves)).or_else(|| adversaries(curves))
}

fn held_out(curves: &Curves<'_>) -> Option<Finding> {
    let main = curves.of(true).find(|curve| !curve.is_partial())?;
    // A loss that rises beside a steady accuracy shows only that the model is more sure of itself.
    let is_lost = |it: Setback<'_>| it.lost() >= 0.3 && it.exceeds(it.best, 1.15);
    let accuracy = curves.held_out_accuracy().filter(|_| main.is_loss());
    let accuracy_agrees = accuracy.map(|curve| curve.setbacks().any(is_lost));
    let found = main_curve(main, curves.of(false).next(), accuracy_agrees).or_else(|| {
        // Another data set or skill may be forgotten while the main one is learnt.
        let is_witness = |curve: &&Curve<'_>| {
            let is_alike = curve.logged.is_declared || curve.logged.term == main.logged.term;
            let is_overruled = curve.is_loss() && accuracy_agrees == Some(false);
            (is_alike || curve.unit == Unit::Share) && !curve.is_partial() && !is_overruled
        };
        let mut setbacks = curves.of(true).filter(is_witness).flat_map(Curve::setbacks);
        let is_forgotten = |it: &Setback<'_>| {
            it.length > 1 && it.exceeds(it.start, 2.0) && it.is_clear_on_fixed_data()
        };
        Some(describe(&setbacks.find(is_forgotten)?, Severity::Warning))
    });
    Some(found?.with(HELD_OUT_CAUSE))
}

fn main_curve(
    main: &Curve<'_>,
    training: Option<&Curve<'_>>,
    accuracy_agrees: Option<bool>,
) -> Option<Finding> {
    // While the training loss falls, a held-out one may rise a little above its first epoch's.
    let is_fitting = training.is_some_and(has_fallen);
    let is_telling = training.is_some() && (!is_fitting || main.first().step.0 <= 1);
    let is_worse = |it: &Setback<'_>| {
        let is_one_of_many = it.length == 1 && main.values.len() > 3;
        let is_supported = accuracy_agrees == Some(true) || (is_telling && !is_one_of_many);
        let factor = if is_supported { 1.2 } else { 2.0 };
        let has_lost_most = it.had_learned()
            && it.lost() >= 0.6
            && it.exceeds(it.best, f64::max(factor, 1.5))
            && (it.length > 1 || main.unit == Unit::Share);
        (it.exceeds(it.start, factor) || has_lost_most) && it.is_clear_on_fixed_data()
    };
    let setback = main.setbacks().filter(|_| accuracy_agrees != Some(false)).find(is_worse)?;
    let is_above_start = |it: Setback<'_>| it.length > 1 && it.exceeds(it.start, 1.2);
    let training_agrees = training.is_some_and(|curve| curve.setbacks().any(is_above_start));
    let is_confirmed = (training_agrees || accuracy_agrees == Some(true)) && !is_fitting;
    let is_collapse = main.unit == Unit::Share && setback.exceeds(setback.best, 2.5);
    let is_certain = main.count() > 2 && (is_confirmed || is_collapse);
    Some(describe(&setback, if is_certain { Severity::Error } else { Severity::Warning }))
}

fn has_fallen(Curve { values, .. }: &Curve<'_>) -> bool {
    let length = (values.len() / 10).max(1);
    let (start, end) = (median(&values[..length]), median(tail(values, length)));
    start - end >= start.abs() / 10.0
}

/// Rewards, and the scores of generated samples, swing widely in a healthy training.
fn reward(curves: &Curves<'_>) -> Option<Finding> {
    let is_sampled = |curve: &&Curve<'_>| {
        curve.is_reward() || (curves.is_adversarial && !curve.is_loss() && !curve.is_held_out)
    };
    let curve = curves.judged.iter().find(is_sampled).filter(|it| it.count() > MIN_POINTS)?;
    let setback = curve.setbacks().find(|it| {
        let is_plain =
            curve.count() <= 3 * MIN_POINTS && it.had_fallen_steadily() && it.lost() >= 0.9;
        // A mean over many episodes is not halved by luck.
        let is_halved =
            curve.logged.words.has("mean avg average") && it.start < 0.0 && it.end > it.start / 2.0;
        let is_plain = is_plain || (curve.count() <= 3 * MIN_POINTS && is_halved);
        let is_large = it.had_learned() && it.lost() >= 0.6 && it.exceeds(it.best, 1.6);
        it.length > 1 && is_large && (is_plain || it.significance() >= 1.0)
    })?;
    let cause = if curve.is_reward() { REWARD_CAUSE } else { GAN_CAUSE };
    Some(describe(&setback, Severity::Warning).with(cause))
}

fn describe(setback: &Setback<'_>, severity: Severity) -> Finding {
    let (curve, end) = (setback.curve, setback.end_point());
    let (first, best) = (curve.first(), setback.best_point());
    let (outcome, from) = match setback.had_learned() {
        true if setback.lost() <= 1.0 => ("has lost most of its progress", best),
        true => ("ends worse than it began", best),
        false => ("ends far worse than it began", first),
    };
    let summary = format!(
        "{} {outcome}: it {} from {} to {}.",
        curve.metric(),
        curve.verbs()[0],
        quote(from),
        quote(end)
    );
    let evidence = [("first", first.value), ("best", best.value), ("end", end.value)];
    curve.location(setback.onset_point()).finding((severity, KIND), summary, evidence)
}

/// A GAN's cross-entropies stay near 1. Other objectives, such as Wasserstein's, begin near 0.
fn adversaries(curves: &Curves<'_>) -> Option<Finding> {
    let losses = curves.losses.iter().filter(|_| curves.is_adversarial && !curves.is_reinforcement);
    losses.filter(|(_, loss)| loss.words.has_moving_target()).find_map(|&(source, loss)| {
        let recent = &loss.tracks.first()?.recent;
        let (first, level) = (recent.start?, recent.level(5));
        let has_won = loss.is_adversarial && (0.0..first.value / 1e3).contains(&level);
        let is_lopsided =
            (0.3..5.0).contains(&first.value) && (has_won || level > 200.0 * first.value);
        let last = recent.last.filter(|_| is_lopsided && recent.count >= 5)?;
        let point = recent.abnormal.map_or(last, |streak| streak.first);
        let location = Location { run: source.run, tag: &loss.tag, point };
        let summary =
            format!("{} went from {} to {}.", location.metric(), quote(first), quote(last));
        let evidence = [("first", first.value), ("end", last.value)];
        Some(location.finding((Severity::Warning, KIND), summary, evidence).with(GAN_CAUSE))
    })
}
