//! Names the layer that is dead, frozen by mistake or exploding, from the tags of Python's `watch`.

use scopeboard_reader::Point;

use super::finding::{Finding, Location, Severity, quote};
use super::job::{Job, Source};
use super::summary::{Logged, Recent};
use crate::answers::statistics::median;
use crate::query::roles::{Words, layer_of};
use crate::words::{count, integer, number};

const DEAD_CAUSE: &str = "This usually comes from a learning rate that was too high, or a large \
    negative bias.";
const FROZEN_CAUSE: &str = "This usually comes from a weight that the optimizer was not given, a \
    learning rate of 0 for its group, or a `detach` or `no_grad` after it.";
const EXPLODING_CAUSE: &str = "This usually comes from a learning rate that is too high for the \
    layer, or from having no weight decay or normalisation.";
/// A weight explodes if its norm grows by this factor, and to this size.
const EXPLODING: f64 = 100.0;
/// In a run that has failed, a weight is to blame if it grew this many times as much as most.
const OUTGROWN: f64 = 10.0;
/// These are often frozen on purpose.
const FIXED: &str =
    "norm bn ln layernorm batchnorm embed embedding embeddings emb pos position pooler";

/// One of the tags of a module or a parameter.
#[derive(Clone, Copy)]
struct Figure<'a> {
    source: Source<'a>,
    logged: &'a Logged,
    path: &'a str,
    recent: &'a Recent,
}

impl<'a> Figure<'a> {
    /// In the order of logging, which is that of the forward pass.
    fn all(job: &Job<'a>, family: &'static str) -> impl Iterator<Item = Self> + Clone {
        job.logged().filter(move |(_, it)| it.is_of_layer && it.tag.starts_with(family)).filter_map(
            |(&source, logged)| {
                Some(Self {
                    source,
                    logged,
                    path: layer_of(&logged.tag)?.1,
                    recent: &logged.tracks.first()?.recent,
                })
            },
        )
    }

    /// The module that owns a parameter.
    fn module(self) -> &'a str {
        self.path.rsplit_once('.').map_or(self.path, |(module, _)| module)
    }

    /// The figure of another family for this path.
    fn sibling(self, family: &str, path: &str) -> Option<&'a Recent> {
        Some(&self.source.tags.get(&format!("{family}/{path}"))?.tracks.first()?.recent)
    }

    fn is_unchanged(self) -> bool {
        self.recent.count >= 3 && self.recent.before_unchanged.is_none()
    }

    fn at(self, point: Point) -> Location<'a> {
        Location { run: self.source.run, tag: &self.logged.tag, point }
    }
}

fn and_others(others: usize) -> String {
    if others == 0 { String::new() } else { format!(", as in {}", count(others, "other layer")) }
}

pub fn dead(job: &Job<'_>) -> Option<Finding> {
    let mut all = Figure::all(job, "dead_units").filter_map(|it| {
        Some((it, it.recent.high.filter(|streak| streak.length >= it.recent.count.clamp(2, 3))?))
    });
    let (layer, streak) = all.next()?;
    let share = layer.recent.last?.value;
    // `watch` names the activation, and the layer to mend is the one that feeds it.
    let modules = Figure::all(job, "activation_norm").map(|it| it.path);
    let has_weight =
        |module: &&str| layer.sibling("weight_norm", &format!("{module}.weight")).is_some();
    let before = modules.take_while(|&module| module != layer.path).last();
    let feeder = before.filter(has_weight).filter(|_| !has_weight(&layer.path));
    let summary = format!(
        "The layer {}{} is dead: {}% of its units have not been active since step {}{}.",
        layer.path,
        feeder.map_or(String::new(), |module| format!(", after {module},")),
        number((1e3 * share).round() / 10.0),
        integer(streak.first.step.0),
        and_others(all.count())
    );
    let finding = layer.at(streak.first).finding(
        (Severity::Warning, "dead_layer"),
        summary,
        [("share", share)],
    );
    Some(finding.with(DEAD_CAUSE))
}

/// If the training `is_stalled`, even a layer that was frozen on purpose is worth naming.
pub fn frozen(job: &Job<'_>, is_stalled: bool) -> Option<Finding> {
    let weights: Vec<_> = Figure::all(job, "weight_norm").collect();
    let modules: Vec<_> = weights.chunk_by(|a, b| a.module() == b.module()).collect();
    let is_still = |&at: &usize| modules[at].iter().all(|it| it.is_unchanged());
    let still: Vec<usize> = (0..modules.len()).filter(is_still).collect();
    // If nothing moves, no one layer is to blame.
    if still.len() == modules.len() {
        return None;
    }
    // People freeze the first layers, or most of them, and seldom a few in the middle.
    let are_few = still.len() <= 2 && 2 * still.len() < modules.len();
    let is_mistake = |&(still_before, &at): &(usize, &usize)| {
        let (weight, module) = (modules[at][0], modules[at][0].module());
        let updates = modules[at].iter().filter_map(|it| it.sibling("update_ratio", it.path));
        if let Some(updates) = updates.max_by_key(|it| it.count) {
            return updates.count >= 2 && updates.start.is_none();
        }
        let is_odd = are_few && still_before < at && !Words::new(module).has(FIXED);
        weight.sibling("activation_norm", module).is_some() && (is_stalled || is_odd)
    };
    let mut mistakes = still.iter().enumerate().filter(is_mistake).map(|(_, at)| at);
    let weight = modules[*mistakes.next()?][0];
    let (first, last) = (weight.recent.unchanged?.first, weight.recent.last?);
    let summary = format!(
        "The layer {} does not train while others do: the norm of {} stayed {} from step {} to {}{}.",
        weight.module(),
        weight.path,
        number(last.value),
        integer(first.step.0),
        integer(last.step.0),
        and_others(mistakes.count())
    );
    let finding = weight.at(first).finding(
        (Severity::Warning, "frozen_layer"),
        summary,
        [("norm", last.value)],
    );
    Some(finding.with(FROZEN_CAUSE))
}

/// Each weight's norm as a multiple of its first. Weights that begin near 0 count from 1.
fn growths<'a>(job: &Job<'a>) -> impl Iterator<Item = (Figure<'a>, f64)> + Clone {
    let all = Figure::all(job, "weight_norm").filter(|it| it.recent.count >= 2);
    all.filter_map(|it| Some((it, it.recent.last?.value / it.recent.start?.value.max(1.0))))
}

pub fn exploded(job: &Job<'_>) -> Option<Finding> {
    let (weight, growth) = growths(job).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (growth >= EXPLODING).then(|| describe_growth(weight))?
}

pub fn fastest_growing(job: &Job<'_>) -> Option<Finding> {
    let (weight, growth) = growths(job).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let usual = median(&Vec::from_iter(growths(job).map(|(_, growth)| growth)));
    (growth >= OUTGROWN * usual.max(1.0)).then(|| describe_growth(weight))?
}

fn describe_growth(weight: Figure<'_>) -> Option<Finding> {
    let (start, last) = (weight.recent.start?, weight.recent.last?);
    let summary = format!(
        "The layer {} exploded: the norm of {} grew from {} to {}.",
        weight.module(),
        weight.path,
        quote(start),
        quote(last)
    );
    let point = weight.recent.abnormal.map_or(last, |streak| streak.first);
    let evidence = [("start", start.value), ("end", last.value)];
    let finding =
        weight.at(point).finding((Severity::Warning, "exploding_layer"), summary, evidence);
    Some(finding.with(EXPLODING_CAUSE))
}
