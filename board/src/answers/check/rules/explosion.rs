//! Detects a loss that exploded and came down again, but not to where it had been.

use super::chance::is_cross_entropy;
use super::curves::{Curve, Curves, MIN_POINTS, Unit};
use super::finding::{Finding, Severity, quote};
use crate::answers::statistics::{argmin, median, tail};

/// No cross-entropy is this high, even of an untrained model.
const IMPOSSIBLE_NATS: f64 = 30.0;

pub fn check(curves: &Curves<'_>) -> Option<Finding> {
    let curve = curves.of(false).next()?;
    let is_loss = curve.is_loss() && curve.unit == Unit::Positive && !curve.is_sum;
    let accuracies = [true, false].into_iter().flat_map(|held_out| curves.of(held_out));
    let accuracy = accuracies.filter(|it| it.unit == Unit::Share).map(end_of).next();
    if !is_loss || curve.values.len() < MIN_POINTS || accuracy.is_some_and(|wrong| wrong < 0.4) {
        return None;
    }
    let has_perplexity = curves.losses.iter().any(|(_, loss)| loss.words.is_perplexity());
    let is_cross_entropy = is_cross_entropy(curve) && (has_perplexity || accuracy.is_some());
    after_start(curve, curves).or_else(|| at_start(curve).filter(|_| is_cross_entropy))
}

fn end_of(Curve { values, .. }: &Curve<'_>) -> f64 {
    median(tail(values, (values.len() / 20).max(3)))
}

fn after_start(curve: &Curve<'_>, curves: &Curves<'_>) -> Option<Finding> {
    let values = &curve.values;
    let at = argmin(&Vec::from_iter(values.iter().map(|value| -value)));
    let (before, end) = (curve.value_of(curve.first()), end_of(curve));
    let (height, is_worse) = (values[at] / before, end >= 1.3 * before);
    let is_calm = || curve.noise(std::slice::from_ref(&(at + 1..values.len()))).0 < 0.15;
    // With tiny batches, a first value may be a thousand times lower than others by luck.
    let is_huge = height >= 1e3 && values[at] >= 100.0 * end.max(1.0);
    let is_far_above_both = values[at] >= 50.0 * before.max(end).max(1.0) && is_calm();
    let is_clear = is_huge || is_far_above_both || (is_worse && height >= 8.0 && is_calm());
    // Held-out data that ends better than it began shows a model that has recovered.
    let has_recovered = curves.of(true).next().is_some_and(|it| end_of(it) < 0.85 * it.values[0]);
    if !is_clear || end < 0.85 * before || at + 3 > values.len() || has_recovered {
        return None;
    }
    let (peak, last) = (curve.extreme(at..at + 1, false), curve.last());
    let summary = format!(
        "{} blew up from {} to {}, and ends no better than it began, at {}.",
        curve.metric(),
        quote(curve.first()),
        quote(peak),
        quote(last)
    );
    let severity = if is_huge && is_worse { Severity::Error } else { Severity::Warning };
    let evidence =
        [("first", curve.first().value), ("best", curve.first().value), ("end", last.value)];
    Some(curve.location(peak).finding((severity, "diverged"), summary, evidence))
}

/// A huge cross-entropy that is gone by the next value was an explosion, and no bad initialisation.
/// It leaves a model that knows little more than which answers are frequent.
fn at_start(curve: &Curve<'_>) -> Option<Finding> {
    let (first, second) = (curve.values[0], curve.values[1]);
    let overflow = curve.track.non_finite.first.filter(|it| it.value > 0.0 && it.step.0 > 1);
    let overflow = overflow.filter(|it| it.step < curve.first().step);
    let is_huge = first >= IMPOSSIBLE_NATS && first >= 20.0 * second;
    let peak = overflow.or_else(|| is_huge.then(|| curve.extreme(0..1, false)))?;
    let summary = format!(
        "{} blew up at the start: it was {}, and settled at {}.",
        curve.metric(),
        quote(peak),
        quote(curve.last())
    );
    let evidence = [("first", peak.value), ("end", curve.last().value)];
    Some(curve.location(peak).finding((Severity::Warning, "diverged"), summary, evidence))
}
