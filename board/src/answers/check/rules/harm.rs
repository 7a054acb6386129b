//! Decides whether a rise in a training loss shows a model that got worse. The loss also rises with
//! noise, and when the data gets harder.

use scopeboard_reader::Point;

use super::curves::{Curve, Curves, MIN_POINTS, Setback, Unit, block_medians};
use super::finding::Severity;

/// Harder data seldom explains a loss that grew by this factor.
const BLOW_UP: f64 = 10.0;
/// Guessing between two classes gives this loss. One that rose from next to nothing and is still
/// lower may only have had easy examples at first.
const GUESS: f64 = std::f64::consts::LN_2;

pub fn severity(setback: &Setback<'_>, curves: &Curves<'_>) -> Option<Severity> {
    let Setback { curve, start, best, length, .. } = *setback;
    let is_large = |lost, factor| match setback.had_learned() {
        true => setback.lost() >= lost && setback.exceeds(best, factor),
        false => setback.exceeds(start, 2.0),
    };
    if !is_large(0.3, 1.3) && !is_large(0.2, 2.0) {
        return None;
    }
    // With a batch of one, a first value may be a thousand times lower than the rest by luck.
    let luck = if setback.end < 1e3 { (2.0 * setback.noise().0.max(0.0)).exp() } else { 1.0 };
    let is_enormous = setback.exceeds(start, 1e3 * luck);
    if curve.values.len() < MIN_POINTS && !is_enormous {
        return None;
    }
    let significance = setback.significance();
    match held_out_agrees(setback, curves) {
        Some(true) if significance >= 0.4 || setback.exceeds(start, BLOW_UP) => {
            return Some(Severity::Error);
        }
        Some(false) if !is_enormous => return None,
        _ => {}
    }
    if length == 1 && curve.unit == Unit::Share {
        let is_plain =
            setback.had_fallen_steadily() && setback.rise() >= 0.25 && !is_coarse(setback);
        return (is_plain && is_large(0.6, 1.5)).then_some(Severity::Warning);
    }
    let is_lasting = length > 1 || setback.exceeds(start, 2.0);
    match is_large(0.5, 1.5) && is_lasting && setback.exceeds(setback.usual(), 1.4) {
        true if is_enormous => Some(Severity::Error),
        true if significance >= 1.0 => severity_by_shape(setback),
        true => severity_of_few(setback, significance),
        false => None,
    }
}

/// A few values tell little of their noise, since their trend looks like noise. Their order tells more.
fn severity_of_few(setback: &Setback<'_>, significance: f64) -> Option<Severity> {
    let Setback { curve, start, best, length, .. } = *setback;
    if curve.count() > 3 * MIN_POINTS || !setback.had_learned() || may_have_begun_easy(setback) {
        return None;
    }
    let is_far_above_start = setback.exceeds(start, 2.0) && setback.exceeds(best, 8.0);
    let stays_at_start = length >= 2 && setback.lost() >= 0.9 && setback.exceeds(best, 1.8);
    match setback.had_fallen_steadily() {
        true if is_far_above_start => Some(Severity::Error),
        true => stays_at_start.then_some(Severity::Warning),
        false => {
            let is_steady = curve.noise(&[setback.after()]).0 < 0.16 && significance >= 0.2;
            let is_high = is_far_above_start || (is_steady && setback.lost() >= 1.0);
            let is_likely = length >= 3 && is_high;
            (is_likely && curve.count() < 2 * MIN_POINTS).then_some(Severity::Warning)
        }
    }
}

/// Whether an accuracy may be that of a few examples, which is mostly luck.
fn is_coarse(setback: &Setback<'_>) -> bool {
    let is_whole = |count: f64| (count - count.round()).abs() < 0.01;
    (1..=32).any(|size| setback.curve.values.iter().all(|share| is_whole(share * f64::from(size))))
}

fn is_low(setback: &Setback<'_>) -> bool {
    setback.curve.unit == Unit::Positive && setback.start < GUESS / 3.0 && setback.end < GUESS
}

fn may_have_begun_easy(setback: &Setback<'_>) -> bool {
    let is_blow_up = setback.peak() >= BLOW_UP * BLOW_UP * setback.start;
    is_low(setback) && setback.recovery() >= 0.3 && !is_blow_up && !is_at_start_again(setback)
}

/// `None` if no held-out curve can tell.
fn held_out_agrees(setback: &Setback<'_>, curves: &Curves<'_>) -> Option<bool> {
    let (training, after) = (setback.curve, setback.after());
    let [onset, midway] =
        [after.start, after.start.midpoint(after.end - 1)].map(|at| training.start_of(at));
    let verdict = |curve: &Curve<'_>| {
        let is_worse = |it: &Setback<'_>| {
            it.lost() >= 0.2 && it.exceeds(it.best, 1.15) && it.is_clear_on_fixed_data()
        };
        let is_far_worse = |it: Setback<'_>| it.had_learned() || it.exceeds(it.best, 1.5);
        let mut worse = curve.setbacks().filter(is_worse).peekable();
        let never_rose = || curve.values.windows(2).all(|it| it[1] <= it[0] + it[0].abs() / 20.0);
        match worse.peek() {
            Some(_) => worse.any(is_far_worse).then_some(true),
            // It may have been bad already when it was first evaluated.
            None => (!follows(curve.first(), onset) || never_rose()).then_some(false),
        }
    };
    let witnesses = curves.held_out_like(training).into_iter().chain(curves.held_out_accuracy());
    let witnesses = witnesses.filter(|it| it.values.len() > 1 && follows(it.last(), midway));
    witnesses.filter_map(verdict).max()
}

/// Tags may count steps differently, so their times decide if they have any.
fn follows(point: Point, other: Point) -> bool {
    let by_time = point.wall_time.partial_cmp(&other.wall_time);
    by_time.unwrap_or(point.step.cmp(&other.step)).is_ge()
}

/// In a curriculum, the loss steps up, is as steady as before, and falls again.
fn severity_by_shape(setback: &Setback<'_>) -> Option<Severity> {
    let Setback { curve, start, best, .. } = *setback;
    let (peak, is_recovering) = (setback.peak() / start.abs(), setback.recovery() >= 0.2);
    let is_positive = curve.unit == Unit::Positive;
    if may_have_begun_easy(setback) {
        return None;
    }
    if is_low(setback) && start < 3.0 * best && peak < BLOW_UP * BLOW_UP && !setback.is_growing() {
        return setback.exceeds(start, 3.0).then_some(Severity::Warning);
    }
    if setback.exceeds(start, BLOW_UP) || curve.unit == Unit::Share {
        return Some(Severity::Error);
    }
    let is_calm = curve.count() > 30
        && peak <= BLOW_UP
        && curve.noise(&[setback.after()]).0 <= 2.0 * setback.noise().0 + 0.02;
    // A loss that was low from the start had only easy data, or a trained model.
    let began_low = is_positive && start < 1.5 * best;
    let is_mild = began_low && peak <= BLOW_UP && !setback.exceeds(start, 3.0);
    let has_lost_all = is_at_start_again(setback) || (start >= 3.0 * best && setback.lost() >= 1.0);
    match () {
        _ if is_calm && stages(curve) >= 2 => None,
        _ if is_recovering && peak <= 3.0 && setback.lost() < 0.8 => None,
        _ if is_mild => (setback.had_learned() && !is_recovering).then_some(Severity::Warning),
        _ if is_calm && is_recovering && !has_lost_all => Some(Severity::Warning),
        _ if curve.count() >= 2 * MIN_POINTS || peak >= 4.0 => Some(Severity::Error),
        _ => Some(Severity::Warning),
    }
}

/// A model that has lost all that it learnt is back at the loss of an untrained one.
fn is_at_start_again(setback: &Setback<'_>) -> bool {
    setback.had_learned() && (0.85..1.15).contains(&setback.lost())
}

/// How often the loss stepped up and then fell steadily.
fn stages(curve: &Curve<'_>) -> usize {
    let levels = block_medians(&curve.values, 60).0;
    let is_step = |&at: &usize| levels[at] > 1.4 * levels[at - 1];
    let mut steps: Vec<_> = (1..levels.len()).filter(is_step).collect();
    steps.dedup_by(|later, earlier| *later == *earlier + 1);
    let ends = steps.iter().skip(1).copied().chain([levels.len()]);
    let stages = steps.iter().zip(ends).map(|(&begin, end)| &levels[begin..end]);
    stages.filter(|it| it.len() >= 4 && it[it.len() - 2] < 0.85 * it[0].max(it[1])).count()
}
