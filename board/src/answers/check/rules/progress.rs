//! Detects a training that does not learn.
//!
//! A flat curve alone shows nothing: a fine-tune, a resumed run and a run that converged before its
//! first value are flat too. So the model must also be seen to be untrained, or unchanged.

use std::ops::Range;

use scopeboard_reader::Trial;

use super::chance::{Choices, is_cross_entropy};
use super::curves::{Course, Curves, MIN_POINTS, Unit};
use super::endings::silent_from;
use super::finding::{Finding, Severity, quote};
use super::job::Job;
use super::plan::{Plan, last_word};
use super::rewards;
use crate::answers::statistics::quantile;
use crate::words::{integer, number};

const CAUSE: &str = "This usually comes from a learning rate that is far too low or too high, \
    weights that get no updates, or targets that do not match the inputs.";
/// A live training gets this many steps, or this share of its planned ones, to start learning.
const GRACE_STEPS: f64 = 1000.0;
const GRACE_SHARE: f64 = 0.5;
const COMMON_CLASSES: [f64; 7] = [2.0, 3.0, 4.0, 5.0, 10.0, 100.0, 1000.0];

/// The finding, and the time from which it holds.
pub fn check(job: &Job<'_>, curves: &Curves<'_>, plans: &[Plan]) -> Option<(Finding, f64)> {
    let whole = curves.judged.iter().filter(|it| it.values.len() > MIN_POINTS && !it.is_partial());
    let courses: Vec<_> = whole.map(Course::of).collect();
    let trial = courses.first()?.curve.source.trial;
    let plan = &plans[job.trials.iter().position(|it| it.id() == trial.id())?];
    let is_good = |it: &Course<'_>| it.end < 0.4 || (it.gains_points() && it.end < 0.8);
    let (course, choices) = match () {
        // Reinforcement learning of a language model is a fine-tune.
        _ if curves.is_reinforcement => {
            (rewards::flat(&courses).filter(|_| !plan.is_hugging_face)?, None)
        }
        _ if curves.is_adversarial => (flat_score(&courses)?, None),
        _ if accuracy(&courses).is_some_and(is_good) => return None,
        // A run that was resumed may have learnt before.
        _ if !courses[0].saw_the_start(3.0) => return None,
        _ => match guessing(&courses, trial, plan) {
            Some((loss, choices)) => (loss, Some(choices)),
            None => {
                let flat = at_chance(&courses).or_else(|| unchanged(&courses));
                (flat.or_else(|| idle(&courses, trial, plan))?, None)
            }
        },
    };
    let remark = choices.map_or(String::new(), |choices| {
        let guess = number(course.curve.track.unscaled(choices.ln()));
        format!(", where guessing one of {} gives {guess}", integer(choices as i64))
    });
    let (curve, first, last) = (course.curve, course.curve.first(), course.curve.last());
    let summary = format!(
        "{} has made no progress: it went from {} to {}{remark}.",
        curve.metric(),
        quote(first),
        quote(last)
    );
    let evidence = [("first", first.value), ("end", last.value)];
    let finding =
        curve.location(last).finding((Severity::Warning, "no_progress"), summary, evidence);
    let step = last.step.0 as f64;
    let has_had_time = match plan.total_steps {
        Some(total) => step >= GRACE_SHARE * total.0 as f64,
        None if curves.is_reinforcement => false,
        None => {
            step >= GRACE_STEPS
                || courses.iter().any(|it| it.curve.is_held_out && it.curve.count() >= 10)
        }
    };
    let from =
        if plan.is_done || has_had_time { f64::NEG_INFINITY } else { silent_from(job, trial)? };
    Some((finding.with(CAUSE), from))
}

/// A cross-entropy that stays where guessing would put it, and the number of choices.
fn guessing<'a, 'b>(
    courses: &'b [Course<'a>],
    trial: &Trial,
    plan: &Plan,
) -> Option<(&'b Course<'a>, f64)> {
    let losses = courses.iter().filter(|it| is_cross_entropy(it.curve));
    let loss = losses.clone().next()?;
    let are_near = |choices: f64, range: Range<f64>| {
        losses.clone().all(|it| range.contains(&(it.end / choices.ln())))
    };
    let declared = Choices::of(trial);
    let by_settings = declared.filter(|&choices| {
        // Knowing only which words are frequent already takes a language model below chance.
        let lowest = if matches!(choices, Choices::Words(_)) { 0.8 } else { 0.97 };
        loss.has_levelled() && are_near(choices.count(), lowest..1.15)
    });
    // A model that guesses has much the same loss on every batch. It gets there from just above, or
    // from a blow-up. The Trainer mostly fine-tunes, so its losses may be flat anywhere.
    let may_be_fine_tune = plan.is_hugging_face && loss.gain() < 0.7;
    let (noise, above) = if may_be_fine_tune { (0.01, 1.015) } else { (0.03, 1.03) };
    let is_falling = loss.gain() > 0.01 && loss.curve.values.is_sorted_by(|a, b| a > b);
    let is_steady =
        !is_falling && loss.noise < noise && !(0.05 + loss.error..0.7).contains(&loss.gain());
    // A classifier of texts has a vocabulary too, and two labels unless it declares more.
    let common = if declared.is_some() { &COMMON_CLASSES[..1] } else { &COMMON_CLASSES };
    let mut common = common.iter().copied().filter(|&classes| {
        let is_near = (0.995 - loss.error / 2.0..above).contains(&(loss.end / classes.ln()));
        is_steady && is_near && are_near(classes, 0.98..1.05)
    });
    Some((loss, by_settings.map(Choices::count).or_else(|| common.next())?))
}

/// The held-out accuracy or error rate, or else that of the training data.
fn accuracy<'a, 'b>(courses: &'b [Course<'a>]) -> Option<&'b Course<'a>> {
    courses.iter().rfind(|it| match it.curve.unit {
        Unit::Share => it.curve.logged.words.has("acc accuracy top1"),
        _ => it.curve.logged.term.is("error") && it.start <= 1.0,
    })
}

/// A metric that stays where guessing would put it.
fn at_chance<'a, 'b>(courses: &'b [Course<'a>]) -> Option<&'b Course<'a>> {
    let mut losses = courses.iter().filter(|it| it.curve.is_loss());
    let is_chance = |accuracy: &&Course<'_>| {
        let right = 1.0 - accuracy.end;
        if right < 0.2 && losses.clone().next().is_some() {
            let is_flat = |it: &Course<'_>| !(0.05 + 2.0 * it.error..0.7).contains(&it.gain());
            return losses.all(|it| is_flat(it) && (it.has_levelled() || it.noise > 0.2));
        }
        // Guessing evenly among k classes gives an accuracy of 1/k, and a loss of ln k.
        let is_guess = |it: &Course<'_>| match right * it.end.exp() {
            ..1.3 => it.has_levelled(),
            ratio => ratio < 2.0 && it.gain() < 0.05,
        };
        let mut shares = courses.iter().filter(|it| it.curve.unit == Unit::Share);
        right <= 0.55
            && !accuracy.gains_points()
            && !shares.any(Course::gains_points)
            && losses.all(is_guess)
    };
    let is_uncorrelated = |it: &&Course<'_>| {
        let is_correlation =
            it.curve.logged.words.has("r2 mcc matthews pearson spearman spearmanr");
        is_correlation && it.end > -0.03 && it.has_levelled()
    };
    accuracy(courses).filter(is_chance).or_else(|| courses.iter().find(is_uncorrelated))
}

/// A flat loss under a learning rate at which no model moves. Large models need the lowest rates.
fn idle<'a, 'b>(courses: &'b [Course<'a>], trial: &Trial, plan: &Plan) -> Option<&'b Course<'a>> {
    let loss = courses.first().filter(|it| it.curve.is_loss() && it.noise < 0.3)?;
    let is_flat = |it: &Course<'_>| it.gain() < 0.01 + 2.0 * it.error;
    let settings = trial.settings().iter();
    let rates = settings.filter(|(name, _)| matches!(last_word(name), "lr" | "learning_rate"));
    let rate = rates.filter_map(|(_, rate)| rate.as_f64()).reduce(f64::max)?;
    let limit = if plan.is_hugging_face { 1e-7 } else { 1e-5 };
    (rate < limit && courses.iter().all(is_flat)).then_some(loss)
}

/// A loss that has not moved even in its third digit, in a model that is not known to be good.
fn unchanged<'a, 'b>(courses: &'b [Course<'a>]) -> Option<&'b Course<'a>> {
    let is_good = |it: &Course<'_>| it.curve.unit == Unit::Share && it.end < 0.3;
    let has_moved = |it: &Course<'_>| it.gain() > 0.01 + 2.0 * it.error;
    // Tiny batches are the mark of a fine-tune, whose held-out loss may hardly move.
    let is_noisy = |it: &Course<'_>| it.curve.is_loss() && it.noise > 0.3;
    let is_frozen = |it: &&Course<'_>| {
        let [low, high] = [0.05, 0.95].map(|fraction| quantile(&it.curve.values, fraction));
        let first = it.curve.value_of(it.curve.first());
        let limit = if it.curve.is_held_out { 0.002 } else { 0.005 };
        it.curve.is_loss()
            && high - low <= 5.0 * limit * high.abs()
            && it.gain() < limit + it.error
            && first - it.end < 5.0 * limit * first.abs()
    };
    courses
        .iter()
        .find(is_frozen)
        .filter(|_| !courses.iter().any(|it| is_good(it) || has_moved(it) || is_noisy(it)))
}

/// The scores of a GAN's samples, if none has moved since the start.
fn flat_score<'a, 'b>(courses: &'b [Course<'a>]) -> Option<&'b Course<'a>> {
    let is_flat = |it: &Course<'_>| it.saw_the_start(10.0) && it.gain() < 0.05 && it.error < 0.05;
    let mut scores =
        courses.iter().filter(|it| it.curve.logged.words.has("fid kid lpips psnr ssim"));
    scores.clone().all(is_flat).then(|| scores.next())?
}
