//! Detects a loss that dropped to exactly 0 and stayed there.

use scopeboard_reader::Point;

use super::curves::{Curve, Curves};
use super::finding::{Finding, Location, Severity, quote};
use super::summary::Recent;
use crate::words::{count, integer};

const CAUSE: &str = "This usually hides a NaN, for which the Hugging Face Trainer logs 0, or \
    means that every label is masked.";
/// The Trainer rounds to four decimals, so from below this a loss may just have converged.
const ROUNDED_AWAY: f64 = 0.02;

pub fn check(curves: &Curves<'_>) -> Option<Finding> {
    let main = curves.of(false).find(|curve| curve.is_loss()).map(|it| (it.source, it.logged));
    // A loss that was never anything else is no curve.
    let is_supervised = !curves.is_reinforcement && !curves.is_adversarial;
    let totals = curves.losses.iter().copied().filter(|(source, loss)| {
        is_supervised && loss.term.is_empty() && !loss.meaning.held_out && !source.is_held_out
    });
    main.into_iter().chain(totals).find_map(|(source, loss)| {
        let recent = &loss.tracks.first()?.recent;
        let zeros = recent.unchanged.filter(|streak| streak.first.value == 0.0)?;
        let needed = if recent.count > 20 || recent.start.is_none() { 3 } else { 2 };
        // A hinge loss reaches 0 now and then before it stays there.
        let earlier = recent.zeros - zeros.length;
        let is_sudden = earlier == 0 || (earlier <= 2 && zeros.length >= 10);
        if zeros.length < needed || !is_sudden || has_converged(recent, curves) {
            return None;
        }
        let location = Location { run: source.run, tag: &loss.tag, point: zeros.first };
        let (name, since) = (location.metric(), integer(zeros.first.step.0));
        let points = count(zeros.length, "point");
        let summary = match recent.before_unchanged {
            Some(before) => format!(
                "{name} dropped from {} to exactly 0 at step {since}, and stayed there for \
                 {points}.",
                quote(before)
            ),
            None => format!("{name} has been exactly 0 for all of its {points}."),
        };
        let before = recent.before_unchanged.map_or(0.0, |point| point.value);
        let evidence = [("before", before), ("points", zeros.length as f64)];
        Some(location.finding((Severity::Error, "zero_loss"), summary, evidence).with(CAUSE))
    })
}

fn has_converged(recent: &Recent, curves: &Curves<'_>) -> bool {
    let Some((start, Point { value, .. })) = recent.start.zip(recent.before_unchanged) else {
        return false;
    };
    let is_rounded = (value * 1e4 - (value * 1e4).round()).abs() < 1e-3;
    let is_perfect = |curve: &Curve<'_>| {
        curve.track.non_finite.first.is_none()
            && curve.values.last().is_some_and(|&end| end < value.min(0.01))
    };
    let share = value.abs() / start.value.abs();
    share < 1e-4
        || (is_rounded && value.abs() < ROUNDED_AWAY)
        || (share < 0.1 && curves.of(true).next().is_some_and(is_perfect))
}
