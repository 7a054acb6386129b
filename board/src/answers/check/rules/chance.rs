//! What a model that only guesses would score.

use scopeboard_reader::Trial;

use super::curves::{Curve, Curves, Unit};
use super::finding::{Finding, Severity, quote};
use super::plan::last_word;
use crate::answers::statistics::{median, tail};
use crate::words::{integer, number};

const CLASSES: [&str; 3] = ["num_labels", "num_classes", "n_classes"];

/// How many answers the model chooses from, as its settings say.
#[derive(Clone, Copy)]
pub enum Choices {
    Classes(f64),
    Words(f64),
}

impl Choices {
    pub fn of(trial: &Trial) -> Option<Self> {
        let settings = trial.settings();
        let find = |names: &[&str]| {
            let mut named = settings.iter().filter(|(name, _)| names.contains(&last_word(name)));
            named.find_map(|(_, value)| value.as_f64())
        };
        let has = |part: &str| settings.keys().any(|name| name.contains(part));
        let labels = settings.keys().filter(|name| name.contains("id2label.")).count();
        let is_other_task = has("ctc_")
            || settings.iter().any(|(name, it)| name.ends_with("problem_type") && !it.is_null());
        let classes = find(&CLASSES)
            .or((labels != 0 && (labels != 2 || is_other_task)).then_some(labels as f64));
        match classes {
            Some(classes) => (classes >= 2.0).then_some(Self::Classes(classes)),
            None => {
                find(&["vocab_size"]).filter(|&size| size >= 2.0 && !is_other_task).map(Self::Words)
            }
        }
    }

    pub fn count(self) -> f64 {
        let (Self::Classes(count) | Self::Words(count)) = self;
        count
    }
}

/// Whether it may be a cross-entropy in nats.
pub fn is_cross_entropy(curve: &Curve<'_>) -> bool {
    let named = curve.logged.term.is_empty()
        || curve.logged.words.has("ce xent xe nll crossentropy bce logloss ppl perplexity");
    named && curve.is_loss() && curve.unit == Unit::Positive && !curve.is_sum
}

/// A language model that is far worse than guessing has blown up, though perhaps before its first
/// value was logged.
pub fn far_worse(curves: &Curves<'_>) -> Option<Finding> {
    let curve = curves.of(true).chain(curves.of(false)).find(|curve| is_cross_entropy(curve))?;
    let end = median(tail(&curve.values, 3));
    // A training loss may be a sum over accumulated batches, and another task's may be anything.
    let factor = if curve.is_held_out { 2.0 } else { 10.0 };
    let is_wild =
        curve.values.iter().any(|&value| value > 2.0 * curve.values[0]) || curve.is_held_out;
    if end < factor || !is_wild || curve.values.len() < 3 {
        return None;
    }
    let trial = curve.source.trial;
    let Some(Choices::Words(size)) = Choices::of(trial) else { return None };
    let is_transformers =
        trial.settings().keys().any(|name| name.ends_with("transformers_version"));
    let (last, guess) = (curve.last(), size.ln());
    if !is_transformers || end.min(curve.value_of(last)) < factor * guess {
        return None;
    }
    let peak = curve.extreme(0..curve.values.len(), false);
    let summary = format!(
        "{} blew up: it reached {} and ends at {}, where guessing among {} tokens gives {}.",
        curve.metric(),
        quote(peak),
        number(last.value),
        integer(size as i64),
        number(curve.track.unscaled(guess)),
    );
    let evidence = [("first", curve.first().value), ("end", last.value), ("chance", guess)];
    Some(curve.location(peak).finding((Severity::Error, "diverged"), summary, evidence))
}
