//! Detects divergence: a loss that increased and did not recover.

use scopeboard_reader::Point;

use super::curves::{Curve, Curves, MIN_POINTS, Setback};
use super::finding::{Finding, Location, Severity, quote};
use super::harm::severity;
use super::{chance, explosion};
use crate::words::{integer, number};

const KIND: &str = "diverged";
const CAUSE: &str = "This usually comes from a learning rate that is too high, or from bad data.";
/// A loss that is not expected to fall has diverged only if it grew by this factor, and to this
/// size.
const EXTREME_GROWTH: f64 = 1e3;
const EXTREME_SIZE: f64 = 1e6;

pub fn check(curves: &Curves<'_>) -> Option<Finding> {
    // An accuracy is judged only where there is no loss.
    let has_loss = curves.of(false).any(Curve::is_loss);
    let training = curves.of(false).filter(|it| it.is_loss() || (!has_loss && !it.is_partial()));
    let judged = training.enumerate().filter_map(|(index, curve)| {
        let is_main = index == 0 || curve.logged.term.is_empty() || curve.logged.is_declared;
        let setbacks = curve.setbacks().filter(|it| is_main || it.exceeds(it.start, 3.0));
        let judged = setbacks.filter_map(|setback| Some((severity(&setback, curves)?, setback)));
        judged.min_by_key(|(severity, _)| *severity)
    });
    let found = judged.min_by_key(|(severity, _)| *severity).or_else(|| {
        let losses = curves.of(true).filter(|curve| curve.is_loss()).take(1);
        let setback = losses.flat_map(Curve::setbacks).find(|it| runs_away(it, curves))?;
        Some((Severity::Error, setback))
    });
    let found = found.map(|(severity, setback)| describe(&setback, severity));
    let others = || extreme(curves).or_else(|| Some(chance::far_worse(curves)?.with(CAUSE)));
    match found {
        Some(doubtful) if doubtful.severity != Severity::Error => others().or(Some(doubtful)),
        found => found.or_else(others).or_else(|| Some(explosion::check(curves)?.with(CAUSE))),
    }
}

/// Overfitting raises a held-out loss ever more slowly. This one grows ever faster.
fn runs_away(setback: &Setback<'_>, curves: &Curves<'_>) -> bool {
    let keeps_accuracy = curves
        .held_out_accuracy()
        .is_some_and(|accuracy| !accuracy.setbacks().any(|it| it.exceeds(it.best, 1.15)));
    setback.curve.count() > MIN_POINTS
        && (setback.exceeds(setback.start, 100.0)
            || (setback.exceeds(setback.start, 5.0) && setback.is_growing() && setback.length > 1))
        && setback.is_clear_on_fixed_data()
        && !keeps_accuracy
}

fn describe(setback: &Setback<'_>, severity: Severity) -> Finding {
    let curve = setback.curve;
    let (best, end, onset) = (setback.best_point(), setback.end_point(), setback.onset_point());
    let peak = curve.extreme(setback.after(), false);
    let way = match curve.value_of(peak) - setback.best > 2.0 * (curve.value_of(end) - setback.best)
    {
        true => format!("{}, and was still {}", quote(peak), quote(end)),
        false => format!("{}, and did not recover", quote(end)),
    };
    let summary = format!(
        "{} diverged at step {}: it {} from {} to {way}.",
        curve.metric(),
        integer(onset.step.0),
        curve.verbs()[0],
        quote(best),
    );
    let evidence = [("first", curve.first().value), ("best", best.value), ("end", end.value)];
    let finding = curve.location(onset).finding((severity, KIND), summary, evidence).with(CAUSE);
    match severity {
        Severity::Error => finding,
        _ => finding
            .with("Harder data would look the same, and a held-out loss would tell which it is."),
    }
}

fn extreme(curves: &Curves<'_>) -> Option<Finding> {
    curves.losses.iter().find_map(|&(source, loss)| {
        let recent = loss.tracks.iter().map(|track| &track.recent).find(|recent| {
            let level = recent.level(3);
            let has_grown = |start: Point| level > EXTREME_GROWTH * start.value.abs();
            recent.count >= 3 && level > EXTREME_SIZE && recent.start.is_some_and(has_grown)
        })?;
        let (first, last) = (recent.start?, recent.last?);
        let point = recent.abnormal.map_or(last, |streak| streak.first);
        let location = Location { run: source.run, tag: &loss.tag, point };
        let summary = format!(
            "{} diverged at step {}: it rose from {} to {}.",
            location.metric(),
            integer(point.step.0),
            quote(first),
            number(recent.level(3)),
        );
        let evidence = [("first", first.value), ("best", first.value), ("end", recent.level(3))];
        Some(location.finding((Severity::Error, KIND), summary, evidence).with(CAUSE))
    })
}
